"""What the workspace does by itself: schedules, notifications and retention. All state is in the ledger."""
