"""What Inspect loads through its entry point. Nothing else imports this package."""
