// Serves requests for ever, and forgets to unregister one in twenty.
var listeners = null;
for (var id = 0; ; id++) {
    var request = JSON.parse(JSON.stringify({id: id, path: "/item/" + id, tags: ["a", "b" + id]}));
    if (id % 20 == 0) listeners = {request: request, next: listeners};
    if (id % 400 == 0) java.lang.Thread.sleep(2);
}
