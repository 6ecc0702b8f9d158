"""What each command does, with no printing and no exit: `job(loaded, options, journal)`."""
