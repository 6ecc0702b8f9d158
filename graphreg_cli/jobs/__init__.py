"""What each command does, from files to a result, with no printing and no exit."""
