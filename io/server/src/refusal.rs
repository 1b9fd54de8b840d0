//! Why a request was not carried out.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::wire::{Code, Refusal};

pub(crate) type Answer<T> = Result<T, Refusal>;

pub(crate) fn refuse<T>(code: Code, message: impl Into<String>) -> Answer<T> {
    Err(Refusal::new(code, message))
}

/// For a world that ended or restarted before it answered.
pub(crate) fn unanswered() -> Refusal {
    Refusal::new(Code::Unavailable, "the world stopped before it answered; see how it stands, and try again")
}

pub(crate) fn json(status: StatusCode, body: &impl serde::Serialize) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], crate::wire::encode(body) + "\n").into_response()
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = json(StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_REQUEST), &self);
        let advice = match response.status() {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
