//! Keeping a child apart from this process, and ending it with all that it started.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, TerminateJobObject,
};

/// Gives the child a process group of its own, no console, and none of our own streams.
#[allow(unsafe_code)]
pub(crate) fn isolate(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
    // A child inherits these beside its own streams, and the agent waits until all copies close.
    for stream in [
        io::stdin().as_raw_handle(),
        io::stdout().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ] {
        // SAFETY: the call takes no pointer, and only fails if the stream is absent.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// A job object, which holds a child and everything that it starts from now on.
pub(crate) struct ProcessTree(OwnedHandle);

#[allow(unsafe_code)]
impl ProcessTree {
    /// `None` if the child has ended, or Windows refuses to put it in a job.
    pub fn of(child: &tokio::process::Child) -> Option<Self> {
        let process = child.raw_handle()?;
        // SAFETY: both arguments may be null, and the result is a new handle or null.
        let job =
            unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let job = OwnedHandle::try_from(job).ok()?;
        // SAFETY: both handles are open.
        let is_assigned = unsafe { AssignProcessToJobObject(job.as_raw_handle(), process) } != 0;
        is_assigned.then_some(Self(job))
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}
