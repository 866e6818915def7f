# An entry is another set, `test:metric`, or a test alone, which runs on every metric that it fits.
[mourad2019, entities, paired]
