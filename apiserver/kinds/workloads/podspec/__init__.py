"""The defaults and rules of a pod's spec, wherever it stands: in a Pod or in a template."""
