//! Lua takes the order of strings, the classes of letters and the decimal point from the C library's locale, which a host
//! may have set. So a thread has the plain "C" locale for as long as it runs Lua.

#![allow(unsafe_code, reason = "this is the boundary to the C library")]

/// The thread has the "C" locale until this is dropped.
#[cfg(unix)]
pub(super) struct PlainLocale(libc::locale_t);

#[cfg(unix)]
impl PlainLocale {
    pub fn enter() -> Self {
        static PLAIN: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        // SAFETY: With no mask and no base, every category is "C". That locale is never freed, and a null one changes nothing.
        unsafe {
            let plain =
                PLAIN.get_or_init(|| libc::newlocale(0, c"C".as_ptr(), std::ptr::null_mut()).expose_provenance());
            Self(libc::uselocale(std::ptr::with_exposed_provenance_mut(*plain)))
        }
    }
}

#[cfg(unix)]
impl Drop for PlainLocale {
    fn drop(&mut self) {
        // SAFETY: This thread had that locale, and has run nothing since that could free it.
        unsafe { libc::uselocale(self.0) };
    }
}

/// The same. It holds the thread's earlier mode and the name of its locale, unless that was "C" already.
#[cfg(windows)]
pub(super) struct PlainLocale(Option<(std::ffi::c_int, std::ffi::CString)>);

#[cfg(windows)]
unsafe extern "C" {
    fn _configthreadlocale(mode: std::ffi::c_int) -> std::ffi::c_int;
}

#[cfg(windows)]
impl PlainLocale {
    pub fn enter() -> Self {
        const PER_THREAD: std::ffi::c_int = 1;
        // SAFETY: The name is copied before the next call of `setlocale`.
        unsafe {
            let name = libc::setlocale(libc::LC_ALL, std::ptr::null());
            if name.is_null() || std::ffi::CStr::from_ptr(name) == c"C" {
                return Self(None);
            }
            let (name, mode) = (std::ffi::CStr::from_ptr(name).to_owned(), _configthreadlocale(PER_THREAD));
            libc::setlocale(libc::LC_ALL, c"C".as_ptr());
            Self(Some((mode, name)))
        }
    }
}

#[cfg(windows)]
impl Drop for PlainLocale {
    fn drop(&mut self) {
        if let Some((mode, name)) = &self.0 {
            // SAFETY: Both are what the library gave.
            unsafe {
                libc::setlocale(libc::LC_ALL, name.as_ptr());
                _configthreadlocale(*mode);
            }
        }
    }
}

/// No other platform has locales.
#[cfg(not(any(unix, windows)))]
pub(super) struct PlainLocale;

#[cfg(not(any(unix, windows)))]
impl PlainLocale {
    pub fn enter() -> Self {
        Self
    }
}
