//! Lets hookbox judge one tool call with several of these policies, in one instance.

use std::cell::RefCell;

use hookbox_sdk::__private::SharedCall;
use hookbox_sdk::__private::bindings::hookbox::hook::types::{Input, Output};

use crate::{HookboxPolicies, heap};

#[allow(missing_docs, unsafe_code, clippy::all, clippy::restriction)]
mod bindings {
    wit_bindgen::generate!({
        path: "../wit/0.2.0",
        inline: "
            // Only the built-in component has this, so it may change with any release.
            package hookbox:built-in;

            interface shared-call {
                use hookbox:hook/types@0.2.0.{input, json, output};

                // Parses the call, and keeps it. It is called once.
                read: func(input: input);

                // Judges that call. The fuel does not depend on what has judged it before.
                judge: func(policy: option<string>, settings: json, state: option<json>)
                    -> result<output, string>;
            }

            world built-in {
                export shared-call;
            }
        ",
        world: "hookbox:built-in/built-in",
        with: {
            "hookbox:hook/types@0.2.0": hookbox_sdk::__private::bindings::hookbox::hook::types,
        },
    });

    use super::Component;
    export!(Component with_types_in self);
}

thread_local! {
    static CALL: RefCell<Option<SharedCall>> = const { RefCell::new(None) };
}

struct Component;

impl bindings::exports::hookbox::built_in::shared_call::Guest for Component {
    fn read(input: Input) {
        CALL.set(Some(SharedCall::read(input)));
        heap::keep_all();
    }

    fn judge(
        policy: Option<String>,
        settings: String,
        state: Option<String>,
    ) -> Result<Output, String> {
        CALL.with_borrow_mut(|call| {
            let call = call.as_mut().ok_or("no call has been read")?;
            call.judge::<HookboxPolicies>(policy.as_deref(), &settings, state)
        })
    }
}
