"""Read what describes items or systems: slices, sampling units, texts and teams."""
