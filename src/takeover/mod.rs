//! Converts the tables of Queuety 0.22, once.
