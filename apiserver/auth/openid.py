"""Publishes the keys that verify ServiceAccount tokens, so that other services can accept them."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from ..registry.registry import Registry
from .account_tokens import account_tokens

KEYS_PATH = "/openid/v1/jwks"
_CACHE = {"cache-control": "public, max-age=3600"}


def openid_routes(registry: Registry) -> APIRouter:
    router, tokens = APIRouter(), account_tokens(registry)

    @router.get("/.well-known/openid-configuration")
    async def configuration(request: Request) -> Response:
        document = {
            "issuer": tokens.issuer,
            "jwks_uri": f"https://{request.url.netloc}{KEYS_PATH}",
            "response_types_supported": ["id_token"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": sorted({key["alg"] for key in tokens.verifying_keys.as_jwks()}),
        }
        # The reply repeats the Host header, so no shared cache may keep it.
        return JSONResponse(document, headers={"cache-control": "private, max-age=3600"})

    @router.get(KEYS_PATH)
    async def keys() -> Response:
        return JSONResponse({"keys": tokens.verifying_keys.as_jwks()}, 200, _CACHE, "application/jwk-set+json")

    return router
