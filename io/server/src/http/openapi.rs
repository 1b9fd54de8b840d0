//! The bodies that routes take and give. aide makes `/openapi.json` from these types.

use std::marker::PhantomData;

use aide::generate::GenContext;
use aide::openapi::{self, OpenApi, Operation, SecurityScheme};
use aide::transform::TransformOpenApi;
use aide::{OperationInput, OperationOutput};
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;

use super::guard::PUBLIC;
use crate::wire::{Refusal, Subscription};

type Responses = Vec<(Option<openapi::StatusCode>, openapi::Response)>;

/// A body that should be a `T`. The route decodes it once it has checked the caller's role.
pub(super) struct Takes<T>(pub Bytes, pub PhantomData<T>);

/// An answer in JSON.
pub(super) struct Gives<T, const STATUS: u16 = 200>(pub T);

impl<T, S: Send + Sync> FromRequest<S> for Takes<T> {
    type Rejection = BytesRejection;

    async fn from_request(request: Request, state: &S) -> Result<Self, BytesRejection> {
        Ok(Self(Bytes::from_request(request, state).await?, PhantomData))
    }
}

impl<T: JsonSchema> OperationInput for Takes<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        axum::Json::<T>::operation_input(context, operation);
    }
}

impl<T: Serialize, const STATUS: u16> IntoResponse for Gives<T, STATUS> {
    fn into_response(self) -> Response {
        super::response::json(StatusCode::from_u16(STATUS).unwrap_or(StatusCode::OK), &self.0)
    }
}

impl<T: JsonSchema, const STATUS: u16> OperationOutput for Gives<T, STATUS> {
    type Inner = T;

    fn inferred_responses(context: &mut GenContext, operation: &mut Operation) -> Responses {
        let response = axum::Json::<T>::operation_response(context, operation);
        Vec::from_iter(response.map(|response| (Some(openapi::StatusCode::Code(STATUS)), response)))
    }
}

#[doc(hidden)]
impl OperationOutput for Refusal {
    type Inner = Self;

    fn inferred_responses(context: &mut GenContext, operation: &mut Operation) -> Responses {
        Vec::from_iter(axum::Json::<Self>::operation_response(context, operation).map(|response| (None, response)))
    }
}

/// Begins a description. aide gathers it on this thread, as the routes are added.
pub(super) fn begin() -> OpenApi {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    aide::generate::in_context(|context| {
        context.schema = settings.into_generator();
        // Only a stream's messages carry it.
        context.schema.subschema_for::<Subscription>();
    });
    OpenApi::default()
}

/// Adds what no route's types say.
pub(super) fn finish(mut api: TransformOpenApi<'_>) -> TransformOpenApi<'_> {
    let paths = api.inner_mut().paths.iter_mut().flat_map(|paths| &mut paths.paths);
    for (_, item) in paths.filter(|(path, _)| PUBLIC.contains(&path.as_str())) {
        if let Some(operation) = item.as_item_mut().and_then(|item| item.get.as_mut()) {
            operation.security.push(<_>::default());
        }
    }
    let (bearer_format, description, extensions) = <_>::default();
    let token = SecurityScheme::Http { scheme: "bearer".to_owned(), bearer_format, description, extensions };
    let api = api.title("Cuework").version(env!("CARGO_PKG_VERSION"));
    // A server with no token file asks for none.
    api.security_scheme("token", token).security_requirement("token").security_requirement_multi([])
}
