"""From paths to programs: configuration, discovery, baselines, strings in host source, dumps and logs."""
