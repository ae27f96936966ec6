"""The only code that knows Delta and where a lake keeps things."""
