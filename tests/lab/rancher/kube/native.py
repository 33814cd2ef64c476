"""/apis and /api: the Kubernetes API of Rancher's own cluster."""

from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.selectors import select
from tests.lab.rancher.kube.verbs import Verbs, page
from tests.lab.rancher.messages import ApiError, Reply, forbidden, not_found

MERGE_PATCH = "application/merge-patch+json"
VERBS = ["create", "delete", "get", "list", "patch", "update"]


def _unknown():
    return ApiError(404, "NotFound", "the server could not find the requested resource")


def serve(call, parts):
    release = call.world.release
    if parts == ["apis"]:
        groups = {kind.group: _group(kind, release) for kind in kinds.ALL if kind.group}
        return Reply(200, {"kind": "APIGroupList", "apiVersion": "v1", "groups": list(groups.values())})
    group, *rest = ["", *parts[1:]] if parts[0] == "api" else parts[1:]
    if group == "apps" and rest[-2:-1] == ["deployments"]:
        # As on a Docker install, Rancher itself is no Deployment.
        place = ("deployments.apps", rest[2], rest[-1])
        raise not_found(place[0], place[2]) if call.user.admin else forbidden(call.user, "get", *place)
    members = {kind.plural: kind for kind in kinds.ALL if kind.group == group}
    if not members:
        raise _unknown()
    first = next(iter(members.values()))
    if not rest:
        versions = {"kind": "APIVersions", "versions": ["v1"]}
        return Reply(200, {"kind": "APIGroup", "apiVersion": "v1", **_group(first, release)} if group else versions)
    version, *rest = rest
    if version != first.version(release):
        raise _unknown()
    if not rest:
        resources = [{"name": k.plural, "kind": k.name, "namespaced": True, "verbs": VERBS} for k in members.values()]
        listing = {"groupVersion": first.api_version(release), "resources": resources}
        return Reply(200, {"kind": "APIResourceList", "apiVersion": "v1", **listing})
    namespace, rest = (rest[1], rest[2:]) if rest[0] == "namespaces" and len(rest) > 2 else ("", rest)
    if rest[0] not in members or len(rest) > 2:
        raise _unknown()
    query = call.request.query
    verbs = Verbs(call, members[rest[0]], namespace, "dryRun" in query, query.get("fieldValidation") == "Strict")
    return _one(verbs, call.request, rest[1]) if len(rest) == 2 else _many(verbs, call.request)


def _group(kind, release):
    version = {"groupVersion": kind.api_version(release), "version": kind.version(release)}
    return {"name": kind.group, "versions": [version], "preferredVersion": version}


def _document(request):
    if not isinstance(request.body, dict):
        raise ApiError(400, "BadRequest", "the object provided is unrecognized: couldn't get version/kind")
    return request.body


def _not_allowed():
    return ApiError(405, "MethodNotAllowed", "the server does not allow this method on the requested resource")


def _many(verbs, request):
    if request.method == "POST" and verbs.namespace:
        return Reply(201, verbs.show(verbs.create(_document(request))))
    if request.method != "GET":
        raise _not_allowed()
    query = request.query
    fields = query.get("fieldSelector", "")
    if not verbs.user.admin:
        # Rights on one object allow a list only if it selects that name.
        if not fields.startswith("metadata.name="):
            raise forbidden(verbs.user, "list", verbs.kind.resource, verbs.namespace)
        verbs.get(fields.rpartition("=")[2], "list")
    chosen = select(verbs.visible(), query.get("labelSelector", ""), fields)
    items, token = page(chosen, query.get("limit"), query.get("continue"))
    metadata = {"resourceVersion": str(verbs.store.revision), "continue": token or ""}
    body = verbs.show({"kind": f"{verbs.kind.name}List", "metadata": metadata})
    return Reply(200, body | {"items": items if verbs.kind == kinds.SECRET else list(map(verbs.show, items))})


def _one(verbs, request, name):
    if request.method == "GET":
        return Reply(200, verbs.show(verbs.get(name)))
    if request.method == "PUT":
        return Reply(200, verbs.show(verbs.replace(name, _document(request))))
    if request.method == "PATCH":
        if not request.headers.get("content-type", "").startswith(MERGE_PATCH):
            message = f"the body of the request was in an unknown format - accepted media types include: {MERGE_PATCH}"
            raise ApiError(415, "UnsupportedMediaType", message)
        return Reply(200, verbs.show(verbs.patch(name, _document(request))))
    if request.method != "DELETE":
        raise _not_allowed()
    if lingering := verbs.delete(name, request.body or {}):
        return Reply(200, verbs.show(lingering))
    details = {"name": name, "group": verbs.kind.group, "kind": verbs.kind.plural}
    return Reply(200, {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "details": details})
