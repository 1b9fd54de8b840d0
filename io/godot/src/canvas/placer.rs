//! `RenderingServer.instance_set_transform`, called straight through GDExtension.
//!
//! The usual wrapper takes a lock and looks up the thread in each call, which is a quarter of a frame of `tests/props.gd`.

use godot::classes::RenderingServer;
use godot::prelude::*;
use godot::sys;

/// Tells Godot which signature is meant. It keeps old ones working.
const SIGNATURE: i64 = 3_935_195_649;

pub struct Placer {
    server: Gd<RenderingServer>,
    method: sys::GDExtensionMethodBindPtr,
    call: unsafe extern "C" fn(
        sys::GDExtensionMethodBindPtr,
        sys::GDExtensionObjectPtr,
        *const sys::GDExtensionConstTypePtr,
        sys::GDExtensionTypePtr,
    ),
}

impl Placer {
    /// One for this frame.
    pub fn new() -> Self {
        let [class, method] = ["RenderingServer", "instance_set_transform"].map(StringName::from);
        // SAFETY: the extension is loaded, and a `StringName` has the layout of Godot's.
        let (method, call) = unsafe {
            let [class, method] = [&class, &method].map(|name| std::ptr::from_ref(name).cast());
            let find = sys::interface_fn!(classdb_get_method_bind);
            (find(class, method, SIGNATURE), sys::interface_fn!(object_method_bind_ptrcall))
        };
        assert!(!method.is_null(), "every Godot 4 has this method");
        Self { server: RenderingServer::singleton(), method, call }
    }

    pub fn place(&self, instance: Rid, transform: Transform3D) {
        let instance = instance.to_u64();
        let arguments = [(&raw const instance).cast(), (&raw const transform).cast()];
        // SAFETY: the method takes an RID, which is 64 bits, and a transform, and returns nothing. The server outlasts a frame.
        unsafe { (self.call)(self.method, self.server.obj_sys(), arguments.as_ptr(), std::ptr::null_mut()) };
    }
}
