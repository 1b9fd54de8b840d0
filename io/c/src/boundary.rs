//! What every function does on the way in and out: check pointers and text, stop panics, and keep the last error.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cuework::Error;

/// How a call went. A later release may add errors.
#[derive(Clone, Copy)]
#[repr(i32)]
#[allow(clippy::enum_variant_names, reason = "C has one namespace")]
pub enum CueworkStatus {
    /// It went well.
    CueworkOk = 0,
    /// A pointer is null.
    CueworkNull = 1,
    /// A string is not UTF-8.
    CueworkBadUtf8 = 2,
    /// An id is of nothing that exists.
    CueworkStaleId = 3,
    /// A command is malformed, a read has no answer, or an argument makes no sense.
    CueworkInvalid = 4,
    /// A scene has errors.
    CueworkBadScene = 5,
    /// A save or log cannot be read or written.
    CueworkBadFile = 6,
    /// Cuework has a fault. That simulation cannot step until it is restored or loaded.
    CueworkFailed = 7,
    /// A server cannot be reached, or will not have this client.
    CueworkNetwork = 8,
}

pub(crate) struct Refusal(pub CueworkStatus, pub String);

pub(crate) type Outcome<T = ()> = Result<T, Refusal>;

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        #[cfg(all(feature = "script", feature = "server", target_family = "wasm"))]
        crate::web::note_faults(&error);
        let status = match error {
            Error::Scene { .. } => CueworkStatus::CueworkBadScene,
            Error::File(_) => CueworkStatus::CueworkBadFile,
            Error::Invalid(_) => CueworkStatus::CueworkInvalid,
            Error::Network(_) => CueworkStatus::CueworkNetwork,
            _ => CueworkStatus::CueworkFailed,
        };
        Self(status, error.to_string())
    }
}

pub(crate) fn invalid(message: String) -> Refusal {
    Refusal(CueworkStatus::CueworkInvalid, message)
}

pub(crate) fn null(name: &str) -> Refusal {
    Refusal(CueworkStatus::CueworkNull, format!("`{name}` is null; pass a valid pointer"))
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The place, cause and remedy of this thread's last error, or "". It lasts until this thread's next error.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_last_error() -> *const c_char {
    LAST_ERROR.try_with(|text| text.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn cuework_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

pub(crate) fn guard(work: impl FnOnce() -> Outcome) -> CueworkStatus {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        Err(Refusal(CueworkStatus::CueworkFailed, format!("Cuework has a fault: {}", text.unwrap_or("no message"))))
    });
    let Err(Refusal(status, message)) = outcome else { return CueworkStatus::CueworkOk };
    // A destructor of the host's may call after this thread's own storage has gone.
    _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
    status
}

/// A NUL inside it would cut it short.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// The argument called `name`, which must be null or end in NUL.
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    if pointer.is_null() {
        return Err(null(name));
    }
    unsafe { CStr::from_ptr(pointer) }.to_str().map_err(|error| {
        let message = format!("`{name}` is not UTF-8 at byte {}; convert it first", error.valid_up_to());
        Refusal(CueworkStatus::CueworkBadUtf8, message)
    })
}

/// Where a result goes. It is checked before the work, so that nothing is taken and then lost.
pub(crate) unsafe fn out<'a, T>(pointer: *mut T, name: &str) -> Outcome<&'a mut MaybeUninit<T>> {
    unsafe { pointer.cast::<MaybeUninit<T>>().as_mut() }.ok_or_else(|| null(name))
}

/// Where a list goes.
pub(crate) unsafe fn list<'a, T>(
    (first, name): (*mut *const T, &str),
    count: *mut usize,
) -> Outcome<impl FnOnce(*const T, usize) + use<'a, T>>
where
    T: 'a,
{
    let (first, count): (&'a mut _, &'a mut _) = unsafe { (out(first, name)?, out(count, "count")?) };
    Ok(move |pointer, length| _ = (first.write(pointer), count.write(length)))
}
