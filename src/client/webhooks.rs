//! Tells other systems of outcomes.
