"""Sign-in, first-run set-up, account recovery and the idle lock."""
