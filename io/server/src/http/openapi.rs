//! `/openapi.json`, made from the types that the routes take and give.

use std::sync::LazyLock;

use cuework_systems::protocol::ScriptLine;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::guard::PUBLIC;
use crate::wire::{Ack, ClockChange, Message, Mode, NewWorld, Refusal, Status, Subscription};

pub(super) static DOCUMENT: LazyLock<String> = LazyLock::new(|| document().to_string());

fn document() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let (mut taken, mut given) = (settings.clone().into_generator(), settings.for_serialize().into_generator());
    let content = |kind: &str, schema: Value| json!({ kind: { "schema": schema } });
    let of = |schema: schemars::Schema| content("application/json", schema.to_value());
    let (text, bytes) = (|kind| content(kind, json!({ "type": "string" })), json!({ "application/octet-stream": {} }));
    let (status, any, none) = (
        of(given.subschema_for::<Status>()),
        of(json!({ "type": "object" }).try_into().unwrap_or_default()),
        Value::Null,
    );
    let command = taken.subschema_for::<ScriptLine>();
    let commands = content("application/json", json!({ "oneOf": [command, { "type": "array", "items": command }] }));

    #[rustfmt::skip]
    let routes = [
        ("get", "/", "index", "The dashboard", &none, "200", &text("text/html")),
        ("get", "/healthz", "health", "Answers while the server lives", &none, "200", &any),
        ("get", "/openapi.json", "openapi", "This description", &none, "200", &any),
        ("get", "/metrics", "metrics", "Metrics for Prometheus", &none, "200", &text("application/openmetrics-text")),
        ("get", "/v1/worlds", "listWorlds", "The worlds", &none, "200", &of(given.subschema_for::<Vec<Status>>())),
        ("post", "/v1/worlds", "createWorld", "Makes a world", &of(taken.subschema_for::<NewWorld>()), "201", &status),
        ("get", "/v1/worlds/{name}", "getWorld", "How a world stands", &none, "200", &status),
        ("delete", "/v1/worlds/{name}", "deleteWorld", "Ends a world, and erases its log", &none, "204", &none),
        ("post", "/v1/worlds/{name}/commands", "submit", "Gives commands and reads", &commands, "200", &of(given.subschema_for::<Ack>())),
        ("post", "/v1/worlds/{name}/clock", "setClock", "Pauses, steps or sets the speed", &of(taken.subschema_for::<ClockChange>()), "200", &status),
        ("get", "/v1/worlds/{name}/log", "getLog", "The log, for `cuework replay`", &none, "200", &bytes),
        ("get", "/v1/worlds/{name}/save", "getSave", "A save, for `cuework run --load`", &none, "200", &bytes),
        ("get", "/v1/worlds/{name}/stream", "stream", "A WebSocket. It takes commands, or a `Subscription` under the key `subscribe`", &none, "101", &of(given.subschema_for::<Message>())),
    ];
    let refusal = json!({ "description": "A refusal", "content": of(given.subschema_for::<Refusal>()) });
    let parameter = |name: &str, place: &str, schema: Value| json!({ "name": name, "in": place, "required": place == "path", "schema": schema });
    let mut paths = json!({});
    for (method, path, id, summary, body, code, answer) in routes {
        let operation = &mut paths[path][method];
        *operation = json!({
            "operationId": id, "summary": summary,
            "responses": { code: { "description": "Done" }, "default": refusal },
        });
        if !answer.is_null() {
            operation["responses"][code]["content"] = answer.clone();
        }
        if !body.is_null() {
            operation["requestBody"] = json!({ "content": body });
        }
        if PUBLIC.contains(&path) {
            operation["security"] = json!([]);
        }
        let mut parameters =
            Vec::from_iter(path.contains("{name}").then(|| parameter("name", "path", json!({ "type": "string" }))));
        parameters
            .extend((id == "submit").then(|| parameter(super::routes::KEY, "header", json!({ "type": "string" }))));
        parameters.extend((id == "getSave").then(|| parameter("kept", "query", json!({ "type": "string" }))));
        if id == "stream" {
            parameters.push(parameter("mode", "query", taken.subschema_for::<Mode>().to_value()));
            parameters.extend(
                ["events", "objects", "token"].map(|name| parameter(name, "query", json!({ "type": "string" }))),
            );
        }
        operation["parameters"] = parameters.into();
    }
    taken.subschema_for::<Subscription>();
    // A command is taken in more forms than it is given in.
    let mut schemas = given.take_definitions(true);
    schemas.extend(taken.take_definitions(true));
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Cuework", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }, {}],
        "paths": paths,
        "components": { "schemas": schemas, "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
    })
}
