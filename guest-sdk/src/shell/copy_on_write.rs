//! A value that is cheap to clone.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// Clones share the value until one of them changes it.
#[derive(Clone, Debug, Default)]
pub(super) struct CopyOnWrite<T>(Arc<T>);

impl<T> Deref for CopyOnWrite<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> DerefMut for CopyOnWrite<T> {
    fn deref_mut(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }
}
