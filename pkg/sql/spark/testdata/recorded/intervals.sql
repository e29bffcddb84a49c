-- Literals. An interval has no form in JSON, so its value shows as text.
SELECT INTERVAL 1 DAY, INTERVAL 2 YEARS, INTERVAL '1-2' YEAR TO MONTH, INTERVAL 1 DAY 2 HOURS, INTERVAL '3 weeks', INTERVAL 1.5 SECONDS, INTERVAL -5 MINUTES, INTERVAL 100 MILLISECONDS, INTERVAL 1 YEAR 14 MONTHS
SELECT string(INTERVAL '1 02:03:04.5' DAY TO SECOND), string(INTERVAL -'1 02' DAY TO HOUR), string(INTERVAL '-100:30' HOUR TO MINUTE), string(INTERVAL '90:05.123456' MINUTE TO SECOND), string(INTERVAL '-1-11' YEAR TO MONTH), string(INTERVAL 36 HOURS), string(INTERVAL '5' SECOND), string(INTERVAL 1 DAY -1 MICROSECOND), string(INTERVAL '1 hour 30 minutes')
[other-error: Spark has only a numbered placeholder for a class] SELECT INTERVAL 1 MONTH 1 DAY
[other-error: Spark has only a numbered placeholder for a class] SELECT DATE '2024-01-31' + INTERVAL '1 month 1 day'
SELECT INTERVAL '1-12' YEAR TO MONTH
[other-error: Spark has only a numbered placeholder for a class] SELECT INTERVAL '1 24' DAY TO HOUR
SELECT INTERVAL 1.5 DAYS
SELECT INTERVAL 'soon'

-- With dates and timestamps.
SELECT id, dt + INTERVAL 1 DAY, dt - INTERVAL 2 WEEKS, INTERVAL 1 DAY + dt, dt + INTERVAL 1 HOUR, dt - INTERVAL 1 SECOND, dt + INTERVAL 1 MONTH, dt - INTERVAL '1-1' YEAR TO MONTH, INTERVAL 1 YEAR + dt, dt + INTERVAL 24 HOURS FROM edges
SELECT id, ts + INTERVAL 1 DAY, ts - INTERVAL 90 MINUTES, INTERVAL 1 HOUR + ts, ts + INTERVAL 1 MONTH, ts - INTERVAL 1 YEAR, ntz + INTERVAL 1 MONTH, ntz - INTERVAL '1 00:00:00.5' DAY TO SECOND, ts + n * INTERVAL 1 DAY, dt + n * INTERVAL 1 DAY, dt + INTERVAL 1 MONTH * n FROM edges
[both] SELECT id, day + INTERVAL 1 DAY, day - INTERVAL 1 HOUR, INTERVAL 1 DAY + day FROM edges WHERE id < 9
[both] SELECT '2024-01-31' + INTERVAL 1 MONTH
SELECT id, dt + make_interval(0, n, 0, 1), ts + make_interval(1, 1, 1, 1, 1, 1, 1.5), ts - make_interval(0, n), ntz + make_interval(0, 0, n), dt + make_ym_interval(0, n), dt + make_dt_interval(n), dt - make_interval(0, 0, 0, n) FROM edges
[both] SELECT id, dt + make_interval(0, 0, 0, 0, 25) FROM edges
SELECT id, try_add(dt, 1), try_add(dt, INTERVAL 1 MONTH), try_add(ts, INTERVAL 1 DAY), try_subtract(dt, INTERVAL 1 DAY), string(try_add(INTERVAL 1 YEAR, INTERVAL 2 MONTHS)), string(try_multiply(INTERVAL 2 YEARS, i)), string(try_divide(INTERVAL 2 DAYS, n)) FROM edges

-- With numbers and each other.
SELECT id, string(INTERVAL 1 DAY * n), string(de * INTERVAL 1 HOUR), string(INTERVAL 1 YEAR * 1.5), string(INTERVAL 1 MONTH * 2.5D), string(INTERVAL 1 DAY / 7), string(INTERVAL 5 MONTHS / 2), string(INTERVAL -5 MONTHS / 2.0), string(INTERVAL 1 HOUR / 0.7D), string(INTERVAL 1 DAY * '2') FROM edges
SELECT INTERVAL 1 DAY * 2, 2 * INTERVAL 1 DAY, INTERVAL 1 YEAR / 2, INTERVAL 1 DAY + INTERVAL 1 HOUR, INTERVAL 1 YEAR - INTERVAL 1 MONTH, -INTERVAL 1 DAY, abs(INTERVAL -1 DAY), INTERVAL 1 DAY + NULL
SELECT string(INTERVAL 1 DAY + INTERVAL 1 HOUR), string(INTERVAL 1 YEAR - INTERVAL 13 MONTHS), string(-INTERVAL 1 DAY), string(abs(INTERVAL -3 MONTHS)), INTERVAL 3 DAYS div INTERVAL 5 HOURS, sign(INTERVAL -1 DAY), INTERVAL 1 DAY = INTERVAL 24 HOURS, INTERVAL 1 YEAR > INTERVAL 11 MONTHS
[both] SELECT string(INTERVAL 1 DAY / n) FROM edges
[both other-error: Spark lets a Java exception through, which has no class] SELECT string(INTERVAL 1 YEAR * i) FROM edges
[both other-error: Spark lets a Java exception through, which has no class] SELECT string(INTERVAL 1 DAY * d) FROM edges WHERE id = 9
SELECT INTERVAL 1 DAY + INTERVAL 1 MONTH
SELECT INTERVAL 1 DAY / INTERVAL 1 HOUR
SELECT INTERVAL 1 DAY > INTERVAL 1 MONTH
SELECT INTERVAL 1 DAY + 1
SELECT id, ts - ntz > INTERVAL 30 DAYS, ts - dt BETWEEN INTERVAL 0 HOURS AND INTERVAL 12 HOURS FROM edges
SELECT string(sum(ts - dt)), string(avg(ts - dt)), string(max(dt - DATE '2000-01-01')), string(min(make_ym_interval(n))), string(avg(make_ym_interval(0, n))) FROM edges

-- Making and taking apart.
SELECT id, string(make_ym_interval(n, ti)), string(make_ym_interval()), string(make_dt_interval(n, ti, si, de)), string(make_dt_interval(1)), string(make_interval(n, n, n, n, n, n, 1.25)), string(make_interval()), string(try_make_interval(i)) FROM edges
SELECT make_ym_interval(1), make_dt_interval(1, 2), make_interval(1), try_make_interval(1, 2) FROM edges WHERE id = 0
[both] SELECT id, string(make_interval(i)) FROM edges
[both other-error: DuckDB reports the overflow, and does not say in which function] SELECT string(make_ym_interval(i)) FROM edges
SELECT string(make_interval(1, 2, 0, 3) + make_interval(0, 1, 0, 0, 5)), string(-make_interval(1, 0, 0, 1, 1)), string(make_interval(1) - make_interval(0, 1))
SELECT string(make_interval(0, 1, 0, 3, 1) * 1.5), string(make_interval(0, 3, 0, 3, 1) / 2)
SELECT id, extract(DAY FROM ts - ntz), extract(HOUR FROM ts - ntz), extract(MINUTE FROM ts - ntz), extract(SECOND FROM ts - ntz), date_part('YEAR', make_ym_interval(0, si)), date_part('MONTH', make_ym_interval(0, si)), extract(DAY FROM dt - DATE '2024-01-01') FROM edges
SELECT extract(HOUR FROM INTERVAL 36 HOURS), extract(MINUTE FROM INTERVAL 90 MINUTES), extract(MONTH FROM INTERVAL 14 MONTHS), extract(SECOND FROM INTERVAL 61.5 SECONDS)
SELECT extract(YEAR FROM make_interval(1, 14)), extract(MONTH FROM make_interval(1, 14)), extract(DAY FROM make_interval(0, 0, 1, 1, 49)), extract(HOUR FROM make_interval(0, 0, 1, 1, 49)), extract(MINUTE FROM make_interval(0, 0, 0, 0, 0, 61)), extract(SECOND FROM make_interval(0, 0, 0, 0, 0, 1, 61.5))
SELECT extract(HOUR FROM INTERVAL 1 DAY)
SELECT extract(DAY FROM INTERVAL 1 YEAR)

-- Casts.
SELECT id, CAST(ts - dt AS BIGINT), CAST(ts - dt AS DECIMAL(20,3)), CAST(dt - DATE '2024-01-01' AS INT), CAST(make_ym_interval(n, 1) AS INT), string(CAST(ts - dt AS INTERVAL HOUR)), string(CAST(make_ym_interval(n, 1) AS INTERVAL YEAR)), string(CAST(n AS INTERVAL DAY)), string(CAST(de AS INTERVAL SECOND)), string(CAST(n AS INTERVAL YEAR TO MONTH)), string(CAST(de AS INTERVAL MINUTE)), string(CAST(de / 100 AS INTERVAL YEAR)) FROM edges
SELECT string(CAST('1 02:03:04' AS INTERVAL DAY TO SECOND)), string(CAST("INTERVAL '1-2' YEAR TO MONTH" AS INTERVAL YEAR TO MONTH)), string(CAST('-5' AS INTERVAL DAY)), string(try_cast('x' AS INTERVAL DAY)), string(CAST(NULL AS INTERVAL DAY))
[both] SELECT string(CAST('x' AS INTERVAL DAY))
[both] SELECT CAST(INTERVAL 1000 DAYS AS TINYINT)
SELECT CAST(INTERVAL 1 DAY AS DOUBLE)
SELECT TIMESTAMP '2024-01-31 00:00:00' + CAST('1 month 2 days 3 hours' AS INTERVAL), string(try_cast('x' AS INTERVAL))
SELECT v, string(CAST(v AS INTERVAL)), DATE '2024-01-31' + CAST(concat(length(v), ' days') AS INTERVAL) FROM VALUES ('1 year -2 MONTHS 3 weeks'), ('interval 1.5 seconds'), ('1day'), ('1.5 days'), (' - 4 hours '), (''), ('3000000000 days'), (NULL) t(v)
[both] SELECT string(make_interval(1) / 0)
