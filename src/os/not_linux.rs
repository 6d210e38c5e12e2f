//! What other systems have in the place of `linux.rs`.

use std::path::Path;

use super::types::Look;

#[cfg(target_os = "macos")]
pub fn boot_id() -> String {
    let mut id = [0_u8; 64];
    let mut length = id.len();
    // SAFETY: The name ends in a zero, the buffer has `length` bytes, and no new value is passed.
    let status = unsafe {
        libc::sysctlbyname(
            c"kern.bootsessionuuid".as_ptr(),
            id.as_mut_ptr().cast(),
            &raw mut length,
            std::ptr::null_mut(),
            0,
        )
    };
    match std::ffi::CStr::from_bytes_until_nul(&id) {
        Ok(id) if status == 0 => id.to_string_lossy().into_owned(),
        _ => String::new(),
    }
}

/// Windows counts its starts in the registry.
#[cfg(windows)]
pub fn boot_id() -> String {
    use windows_sys::Win32::System::Registry::{
        HKEY_LOCAL_MACHINE, RRF_RT_REG_DWORD, RegGetValueW,
    };
    use windows_sys::w;

    let mut count = 0_u32;
    let mut length = size_of_val(&count) as u32;
    // SAFETY: Both names end in a zero, and the buffer has `length` bytes.
    let status = unsafe {
        RegGetValueW(
            HKEY_LOCAL_MACHINE,
            w!(
                r"SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters"
            ),
            w!("BootId"),
            RRF_RT_REG_DWORD,
            std::ptr::null_mut(),
            (&raw mut count).cast(),
            &raw mut length,
        )
    };
    match status {
        0 => count.to_string(),
        _ => String::new(),
    }
}

#[cfg(not(any(windows, target_os = "macos")))]
pub fn boot_id() -> String {
    String::new()
}

pub enum OpenFolder {}

impl OpenFolder {
    pub fn open(_: &Path) -> Option<Self> {
        None
    }

    pub fn look(&self, _: &[u8]) -> Look {
        match *self {}
    }
}

pub fn is_open_in_an_ancestor(_: &Path) -> bool {
    false
}
