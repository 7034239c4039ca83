//! Who owns a file. The standard library has no way to ask.

use std::fs::File;
use std::os::windows::io::AsRawHandle;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{ERROR_SUCCESS, LocalFree};
use windows_sys::Win32::Security::Authorization::{GetSecurityInfo, SE_FILE_OBJECT};
use windows_sys::Win32::Security::{
    IsWellKnownSid, OWNER_SECURITY_INFORMATION, WinBuiltinAdministratorsSid, WinLocalSystemSid,
};

/// Whether `file` belongs to the group Administrators, as what an elevated program creates does, or
/// to SYSTEM, as what device management installs does.
#[allow(unsafe_code)]
pub(super) fn is_administrator(file: &File) -> io::Result<bool> {
    let (mut owner, mut descriptor) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the handle is open, and each pointer is null or leads to a local variable.
    let status = unsafe {
        GetSecurityInfo(
            file.as_raw_handle(),
            SE_FILE_OBJECT,
            OWNER_SECURITY_INFORMATION,
            &raw mut owner,
            ptr::null_mut(),
            ptr::null_mut(),
            ptr::null_mut(),
            &raw mut descriptor,
        )
    };
    if status != ERROR_SUCCESS {
        return Err(io::Error::from_raw_os_error(status.cast_signed()));
    }
    let administrators = [WinBuiltinAdministratorsSid, WinLocalSystemSid];
    // SAFETY: `owner` points into `descriptor`, which has not been freed yet.
    let is_owner = |account| unsafe { IsWellKnownSid(owner, account) } != 0;
    let is_administrator = !owner.is_null() && administrators.into_iter().any(is_owner);
    // SAFETY: `GetSecurityInfo` allocated it for us to free, and it is not used again.
    unsafe { LocalFree(descriptor) };
    Ok(is_administrator)
}
