"""Publishes the keys that verify ServiceAccount tokens."""

from fastapi import APIRouter

from ..registry.registry import Registry


def openid_routes(registry: Registry) -> APIRouter:
    return APIRouter()
