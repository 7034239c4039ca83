//! A `read` grant that names one file.
//!
//! WASI hands a guest directories only. So the open file is listed among them under its own path,
//! and a guest's library then asks for `.` in that "directory". The functions here answer that one
//! request. Any other fails, since the descriptor is no directory, so nothing beside the file is
//! ever in reach.

use std::sync::Arc;
use std::{fs, io};

use wasmtime::Result;
use wasmtime::component::{Linker, LinkerInstance, Resource};
use wasmtime_wasi::filesystem::{Descriptor, File, WasiFilesystemView as _};
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::preopens::Host as _;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorFlags, DescriptorType, ErrorCode, HostDescriptor as _, OpenFlags, PathFlags,
};
use wasmtime_wasi::{FsPerms, OpenMode};

use super::wasi::State;

pub(super) struct GrantedFile {
    /// The path at which the guest finds it.
    name: String,
    /// What is listed among the directories.
    listed: File,
    /// What opening it gives. It is told from `listed` by its address.
    opened: File,
}

impl GrantedFile {
    pub fn new(name: String, file: &fs::File) -> io::Result<Self> {
        let read_only = |file| File::new(file, FsPerms::ReadOnly, OpenMode::READ, false);
        Ok(Self {
            name,
            listed: read_only(file.try_clone()?),
            opened: read_only(file.try_clone()?),
        })
    }
}

/// The granted file that `dir` stands for, if `path` names that file itself.
fn find<'a>(state: &'a State, dir: &Resource<Descriptor>, path: &str) -> Option<&'a GrantedFile> {
    let (Ok(Descriptor::File(file)), ".") = (state.table.get(dir), path) else {
        return None;
    };
    let mut granted = state.granted_files.iter();
    granted.find(|granted| Arc::ptr_eq(&granted.listed.file, &file.file))
}

/// The answer to `open-at`, if it asks for a granted file.
pub(super) fn open(
    state: &mut State,
    dir: &Resource<Descriptor>,
    path: &str,
    how: OpenFlags,
    access: DescriptorFlags,
) -> Result<Option<Result<Resource<Descriptor>, ErrorCode>>> {
    let Some(granted) = find(state, dir, path) else {
        return Ok(None);
    };
    Ok(Some(if how.contains(OpenFlags::DIRECTORY) {
        Err(ErrorCode::NotDirectory)
    } else if how != OpenFlags::empty() || access.contains(DescriptorFlags::WRITE) {
        Err(ErrorCode::NotPermitted)
    } else {
        let opened = Descriptor::File(granted.opened.clone());
        Ok(state.table.push(opened)?)
    }))
}

/// Replaces the function of `wasi:filesystem/preopens`, so that it lists the granted files too.
pub(super) fn replace_listing(linker: &mut Linker<State>, version: &str) -> Result<()> {
    let mut preopens = linker.instance(&format!("wasi:filesystem/preopens@{version}"))?;
    preopens.func_wrap("get-directories", |mut store, (): ()| {
        let state = store.data_mut();
        let mut listed = state.filesystem().get_directories()?;
        for granted in &state.granted_files {
            let descriptor = state.table.push(Descriptor::File(granted.listed.clone()))?;
            listed.push((descriptor, granted.name.clone()));
        }
        Ok((listed,))
    })
}

/// Replaces the functions of `wasi:filesystem/types` through which a guest looks at a path.
pub(super) fn replace_metadata(types: &mut LinkerInstance<'_, State>) -> Result<()> {
    type At = (Resource<Descriptor>, PathFlags, String);

    // Some libraries use a listed descriptor only if it says that it is a directory.
    let get_type = "[method]descriptor.get-type";
    types.func_wrap_async(get_type, |mut store, (dir,): (Resource<Descriptor>,)| {
        Box::new(async move {
            let state = store.data_mut();
            if find(state, &dir, ".").is_some() {
                return Ok((Ok(DescriptorType::Directory),));
            }
            for_guest(state.filesystem().get_type(dir).await)
        })
    })?;
    let stat_at = "[method]descriptor.stat-at";
    types.func_wrap_async(stat_at, |mut store, (dir, follow, path): At| {
        Box::new(async move {
            let state = store.data_mut();
            if find(state, &dir, &path).is_some() {
                return for_guest(state.filesystem().stat(dir).await);
            }
            for_guest(state.filesystem().stat_at(dir, follow, path).await)
        })
    })?;
    let hash_at = "[method]descriptor.metadata-hash-at";
    types.func_wrap_async(hash_at, |mut store, (dir, follow, path): At| {
        Box::new(async move {
            let state = store.data_mut();
            if find(state, &dir, &path).is_some() {
                return for_guest(state.filesystem().metadata_hash(dir).await);
            }
            for_guest(state.filesystem().metadata_hash_at(dir, follow, path).await)
        })
    })
}

/// An error code goes to the guest, and any other error ends the call.
fn for_guest<T>(result: FsResult<T>) -> Result<(Result<T, ErrorCode>,)> {
    match result {
        Ok(value) => Ok((Ok(value),)),
        Err(error) => Ok((Err(error.downcast()?),)),
    }
}
