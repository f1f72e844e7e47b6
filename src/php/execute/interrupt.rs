//! Stopping a handler from another thread, by the check that PHP's VM makes in loops and after calls.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr};

use ext_php_rs::ffi as zend;
use ext_php_rs::zend::{ExecuteData, ExecutorGlobals};
use parking_lot::Mutex;

use crate::model::{Failure, TIMEOUT_EXCEPTION};
use crate::php::request::running;
use crate::php::zend::fail::Fail;
use crate::php::zend::{exception, ffi};
use crate::worker::{Interrupt, Interrupter};

type Hook = unsafe extern "C" fn(*mut ExecuteData);

static EARLIER_HOOK: OnceLock<Option<Hook>> = OnceLock::new();

thread_local! {
    static MAILBOX: &'static Mailbox = Box::leak(Box::default());
}

/// Where watchdogs leave an interrupt for a PHP thread. Each PHP thread has one.
#[derive(Default)]
struct Mailbox {
    wanted: Mutex<Option<Interrupt>>,
    unwinding: AtomicBool,
    vm_flag: AtomicPtr<bool>,
}

/// Installs the interrupt hook.
/// It must run at module startup: code that the JIT has compiled does not see a later change.
pub fn install() {
    // SAFETY: no request is running yet. pcntl and others chain in the same way.
    EARLIER_HOOK.get_or_init(|| unsafe { (&raw mut zend::zend_interrupt_function).replace(Some(on_interrupt)) });
}

/// Returns a function with which any other thread can interrupt the calling one.
pub fn interrupter() -> Interrupter {
    let mailbox = MAILBOX.with(|mailbox| *mailbox);
    // SAFETY: this only takes the address of a field of this thread's globals.
    mailbox.vm_flag.store(unsafe { (&raw mut (*zend::ext_php_rs_executor_globals()).vm_interrupt).cast() }, SeqCst);
    Box::new(move |interrupt| {
        *mailbox.wanted.lock() = Some(interrupt);
        // SAFETY: PHP treats the flag as atomic, and the thread outlives its watchdog.
        unsafe { AtomicBool::from_ptr(mailbox.vm_flag.load(SeqCst)) }.store(true, SeqCst);
    })
}

unsafe extern "C" fn on_interrupt(frame: *mut ExecuteData) {
    MAILBOX.with(|mailbox| {
        let wanted = mailbox.wanted.lock().take();
        match wanted {
            _ if exception::pending_is_exit() => {}
            // The handler is in a suspended Fiber, and the code that runs meanwhile is not at fault.
            Some(_) if running::desk().is_none() => {}
            Some(Interrupt::Throw { seconds }) => {
                Fail::Throw(TIMEOUT_EXCEPTION, Failure::timeout(seconds).message).raise()
            }
            // While an exception is pending, unwinding is left to the watchdog's next try.
            Some(Interrupt::Unwind) if !ExecutorGlobals::has_exception() => {
                mailbox.unwinding.store(true, SeqCst);
                // SAFETY: called from the VM, with no exception pending.
                unsafe { ffi::zend_throw_unwind_exit() };
            }
            _ => {}
        }
    });
    if let Some(Some(earlier)) = EARLIER_HOOK.get() {
        // SAFETY: the earlier hook gets the same frame that it would have got without ours.
        unsafe { earlier(frame) };
    }
}

/// Forgets an interruption that came too late, and says whether the handler was unwound by one.
pub fn settle() -> bool {
    MAILBOX.with(|mailbox| {
        mailbox.wanted.lock().take();
        mailbox.unwinding.swap(false, SeqCst)
    })
}
