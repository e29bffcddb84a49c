-- Seeded choices for row i. They give the same values on every run of one DuckDB version.
CREATE MACRO dice(i, salt, sides) AS (hash(i * 32 + salt) % sides::UBIGINT)::BIGINT;
CREATE MACRO pick(i, salt, choices) AS choices[1 + dice(i, salt, len(choices))];
