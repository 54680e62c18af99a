"""Holds each reply that these tests receive to the daemon's own /openapi.json."""

import re


def closed(node):
    """The schemas, but refusing undeclared fields, so that the contract cannot fall behind."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    strict = {"additionalProperties": False} if node.get("type") == "object" else {}
    return (strict if "properties" in node else {}) | {k: closed(v) for k, v in node.items()}


class Contract:
    def __init__(self, document):
        self.document = document
        self._components = closed(document["components"])
        self._validators = {}

    def follow(self, node):
        """The node itself, or the one that it refers to."""
        if "$ref" not in node:
            return node
        _, _, section, name = node["$ref"].split("/")
        return self.document["components"][section][name]

    def operations(self):
        """Each (METHOD, path), with its description."""
        return {
            (method.upper(), path): operation
            for path, methods in self.document["paths"].items()
            for method, operation in methods.items()
            if method != "parameters"
        }

    def check(self, response):
        """An httpx hook. A request that names no route must get a problem."""
        request, status = response.request, response.status_code
        if request.method == "HEAD":
            return
        response.read()
        replies = self._replies(request.method, request.url.raw_path.decode().partition("?")[0])
        reply = replies.get(str(status)) or replies.get(f"{status // 100}XX")
        assert reply, f"the contract has no {status} for {request.method} {request.url}"
        content = self.follow(reply).get("content")
        if content is None:
            assert response.content == b""
            return
        media_type = response.headers["content-type"].partition(";")[0]
        assert media_type in content
        if re.fullmatch(r"application/(problem\+)?json", media_type):
            self._validator(content[media_type]["schema"]).validate(response.json())

    def _replies(self, method, url):
        for path, methods in self.document["paths"].items():
            if method.lower() in methods and re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), url):
                return methods[method.lower()]["responses"]
        return {"4XX": {"$ref": "#/components/responses/Problem"}}

    def _validator(self, schema):
        # Imported late: a machine that runs only the GPU's tests still collects these.
        import jsonschema_rs

        if id(schema) not in self._validators:
            whole = closed(schema) | {"components": self._components}
            self._validators[id(schema)] = jsonschema_rs.Draft202012Validator(whole)
        return self._validators[id(schema)]
