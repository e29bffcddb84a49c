-- Fields of dates and timestamps.
SELECT id, year(dt), quarter(dt), month(dt), day(dt), dayofmonth(dt), dayofyear(dt), dayofweek(dt), weekday(dt), weekofyear(dt), dayname(dt), monthname(dt) FROM edges
SELECT id, year(ts), month(ntz), day(ts), hour(ts), minute(ts), second(ts), hour(ntz), minute(ntz), second(ntz), hour(dt) FROM edges
[legacy] SELECT id, year(day), month(day), hour(day), second(day), dayname(day), last_day(day), weekofyear(day) FROM edges
SELECT id, year(day) FROM edges
SELECT year(NULL), hour(NULL), dayname(NULL), last_day(NULL), year('0001-01-01'), weekofyear('9999-12-31'), hour('12:34:56')
[both] SELECT year(20240101)
SELECT id, extract(YEAR FROM dt), extract(YEAROFWEEK FROM dt), extract(qtr FROM ts), extract(MON FROM ntz), extract(W FROM dt), extract(D FROM ts), extract(DOW FROM dt), extract(DOW_ISO FROM dt), extract(DOY FROM dt) FROM edges
SELECT id, extract(HOUR FROM ts), extract(MINS FROM ntz), extract(SECOND FROM ts), extract(SECOND FROM dt), date_part('year', ts), datepart('S', ntz), date_part('dayofweek', dt) FROM edges
SELECT date_part(NULL, dt), date_part('year', '2024-05-06'), extract(SECOND FROM '2024-05-06 01:02:03.5') FROM edges WHERE id = 1
SELECT extract(YEAR FROM NULL), extract(SECOND FROM NULL)
SELECT extract(EPOCH FROM ts) FROM edges
SELECT extract(MILLISECOND FROM ts) FROM edges
SELECT date_part(s, ts) FROM edges

-- Moving dates.
SELECT id, date_add(dt, n), date_sub(dt, ti), dateadd(ts, si), date_add(ntz, 1), date_add(dt, '3'), date_add(dt, NULL), date_sub('2024-03-01', n) FROM edges
SELECT id, dt + n, n + dt, dt - n, dt + 1Y, dt - 2S FROM edges
[both] SELECT date_add(dt, bi) FROM edges WHERE id = 1
[both] SELECT date_add(dt, 1.5) FROM edges
[both] SELECT date_add(dt, num) FROM edges WHERE id < 6
[both] SELECT date_add(dt, '1.5') FROM edges
[both] SELECT dt + '1' FROM edges
[both] SELECT dt + 1L FROM edges
[both] SELECT ts + 1 FROM edges
[both] SELECT CAST(dt + NULL AS STRING), CAST(dt - NULL AS STRING), CAST(NULL - dt AS STRING), CAST(ts - NULL AS STRING), ts + NULL FROM edges WHERE id = 1
[both] SELECT dt + NULL, dt - NULL, NULL + dt, ts - NULL, NULL - ts FROM edges WHERE id = 0
SELECT id, datediff(dt, '2024-01-01'), date_diff(ts, dt), datediff(ntz, ts), datediff(NULL, dt) FROM edges
SELECT id, add_months(dt, n), add_months(ts, 12), add_months(dt, '1'), add_months(dt, 1.9), add_months(dt, NULL), last_day(dt), last_day(ts) FROM edges
SELECT id, months_between(ts, dt), months_between(dt, ntz, false), months_between(dt, '2023-02-28'), months_between(ts, ntz, bo) FROM edges
SELECT id, next_day(dt, 'MO'), next_day(dt, 'sunday'), next_day(ts, 'Thu'), next_day(dt, NULL), next_day(dt, dayname(ts)) FROM edges
[both] SELECT id, next_day(dt, 'someday') FROM edges
[both] SELECT id, next_day(dt, s) FROM edges
SELECT id, trunc(dt, 'year'), trunc(dt, 'YY'), trunc(dt, 'quarter'), trunc(ts, 'mm'), trunc(dt, 'MON'), trunc(dt, 'week'), trunc(dt, 'day'), trunc(dt, NULL), trunc(dt, if(bo, 'MM', s)) FROM edges
SELECT id, date_trunc('YEAR', ts), date_trunc('quarter', ts), date_trunc('MM', dt), date_trunc('week', ntz), date_trunc('dd', ts), date_trunc('hour', ts), date_trunc('minute', ts), date_trunc('second', ts), date_trunc('millisecond', ts), date_trunc('microsecond', ts), date_trunc('decade', ts), date_trunc(if(bo, 'day', 'hour'), ts) FROM edges
SELECT id, timestampadd(YEAR, n, ts), timestampadd(QUARTER, n, ntz), timestampadd(MONTH, n, dt), timestampadd(WEEK, n, ts), timestampadd(DAY, n, ts), timestampadd(DAYOFYEAR, 1, ts), timestampadd(HOUR, n, ntz), timestampadd(minute, si, ts), timestampadd(SECOND, i, ts), timestampadd(MILLISECOND, n, ts), timestampadd(MICROSECOND, n, ts) FROM edges
SELECT id, dateadd(DAY, 1, dt), date_add(MONTH, n, ts), dateadd(hour, 2, '2024-01-01'), datediff(DAY, dt, ts), date_diff(YEAR, dt, ts), timediff(HOUR, dt, ts) FROM edges
SELECT id, timestampdiff(YEAR, dt, ts), timestampdiff(QUARTER, ts, ntz), timestampdiff(MONTH, ts, ntz), timestampdiff(WEEK, ts, ntz), timestampdiff(DAY, ts, ntz), timestampdiff(HOUR, ts, ntz), timestampdiff(MINUTE, ts, ntz), timestampdiff(SECOND, ts, ntz), timestampdiff(MILLISECOND, ts, ntz), timestampdiff(MICROSECOND, ts, ntz) FROM edges
SELECT timestampdiff(MONTH, '2024-01-31 10:00:00', '2024-02-29 10:00:00'), timestampdiff(MONTH, '2024-01-15 10:00:00', '2024-02-15 09:59:59'), timestampdiff(MONTH, '2024-02-15 09:00:00', '2024-01-15 10:00:00'), timestampdiff(YEAR, '2020-02-29', '2021-02-28')
SELECT timestampadd(FORTNIGHT, 1, ts) FROM edges
SELECT timestampadd('DAY', 1, ts) FROM edges
[other-error: DuckDB reports the overflow, and does not say in which function] SELECT timestampadd(YEAR, i, ts) FROM edges
SELECT timestampadd(DAY, 1.7, ts), timestampadd(DAY, '2', ts), timestampadd(DAY, NULL, ts) FROM edges WHERE id = 1

-- Making dates.
SELECT id, make_date(2000 + n, id, 28), make_date('2024', '2', '29'), make_date(NULL, 1, 1), make_date(2024L, 1.9, 1) FROM edges
[both] SELECT id, make_date(2023, n, 29) FROM edges
SELECT CAST(make_date(-44, 3, 15) AS STRING), CAST(make_date(0, 2, 29) AS STRING), CAST(make_date(12345, 1, 1) AS STRING)
SELECT id, make_timestamp(2024, 2, id, id, id, 1.5), make_timestamp(2024, 12, 31, 23, 59, 60), make_timestamp_ntz(2024, 1, id, 0, 0, 59.999999), make_timestamp_ltz(2024, 7, id, 1, 2, 3, 'CET'), make_timestamp(2024, 1, 1, 0, 0, NULL) FROM edges
[both] SELECT id, make_timestamp(2024, 1, 1, n, 0, 0) FROM edges
[both] SELECT make_timestamp(2024, 1, 1, 0, 0, 60.5)
[both] SELECT make_timestamp_ntz(2024, 1, 1, 0, 0, -0.5)
[both] SELECT make_timestamp(2024, 1, 1, 0, 0, 0, 'Nowhere/Land')
SELECT id, try_make_timestamp(2024, n, 30, 0, 0, 0), try_make_timestamp_ltz(2024, 1, 1, n, 0, 0, 'Asia/Tokyo'), try_make_timestamp_ntz(2024, 1, 1, 0, n, 60 + n) FROM edges
SELECT try_make_timestamp(2024, 1, 1, 0, 0, 0, 'Nowhere/Land')
SELECT try_make_timestamp(2024, 7, 1, 6, 30, 1, 'CET'), try_make_timestamp_ltz(2024, 7, 1, 6, 30, 1, 'CET')
SELECT id, make_timestamp(dt), try_make_timestamp(dt) FROM edges
SELECT id, date_from_unix_date(si), unix_date(dt), unix_seconds(ts), unix_millis(ts), unix_micros(ts), unix_date(NULL), unix_seconds(NULL) FROM edges
[both] SELECT unix_date(ts) FROM edges
[both] SELECT unix_date('2024-01-01')
[both] SELECT unix_seconds(dt) FROM edges
[both] SELECT unix_millis(ntz) FROM edges
SELECT id, timestamp_seconds(i), timestamp_seconds(de), timestamp_millis(i), timestamp_micros(si), timestamp_seconds(NULL), timestamp_millis(NULL) FROM edges
SELECT id, timestamp_seconds(d), timestamp_seconds(f) FROM edges WHERE id <> 11
[both] SELECT timestamp_seconds('1700000000')
[both] SELECT timestamp_millis('1700000000')
[both] SELECT timestamp_millis(1.5)
[both other-error: Spark lets a Java exception through, which has no class] SELECT timestamp_seconds(wide) FROM edges WHERE id = 2
[both other-error: Spark lets a Java exception through, which has no class] SELECT timestamp_seconds(bi) FROM edges WHERE id = 9
SELECT id, timestamp_seconds(wide) FROM edges WHERE id IN (1, 3, 4, 6, 7)

-- The clock.
SELECT current_date() > DATE '2020-01-01', curdate() = current_date, now() = current_timestamp(), current_timestamp > '2020-01-01', localtimestamp() = CAST(now() AS TIMESTAMP_NTZ), current_timezone(), unix_timestamp() > 0
SELECT current_date(), current_date, curdate(), now(), current_timestamp, localtimestamp(), unix_timestamp() FROM edges WHERE id = 0

-- Differences.
SELECT id, CAST(dt - DATE '2024-01-01' AS STRING), CAST(ts - ntz AS STRING), CAST(ts - dt AS STRING), CAST(dt - ntz AS STRING), CAST(ts - ntz AS BIGINT) FROM edges
SELECT dt - dt, ts - ts, ts - dt, ntz - ntz FROM edges WHERE id = 0
[both] SELECT id, CAST(dt - '2024-01-01' AS STRING) FROM edges
[both] SELECT id, CAST('2024-01-01' - dt AS STRING) FROM edges
[both] SELECT id, CAST(ts - '2024-01-01' AS STRING) FROM edges
[both] SELECT id, CAST('2024-01-01' - ts AS STRING) FROM edges
SELECT dt + dt FROM edges
SELECT dt * 2 FROM edges
SELECT 1 - dt FROM edges

-- Years that clocks seldom show.
SELECT year(DATE '0001-01-01' - 1), CAST(add_months(DATE '9999-12-31', 2) AS STRING), CAST(DATE '1582-10-04' + 1 AS STRING), dayofweek(DATE '1000-01-01'), weekofyear(DATE '0001-01-01'), CAST(trunc(DATE '0001-01-03', 'week') AS STRING), CAST(date_trunc('hour', TIMESTAMP '1500-06-07 08:09:10') AS STRING)

-- Time windows.
SELECT window(ts, '1 day', '1 day', '2 hours'), count(*) FROM edges GROUP BY 1
[tz=Europe/Berlin] SELECT window.start, window.end, count(*) FROM edges GROUP BY window(ts, '1 week')
SELECT window(ntz, '90 minutes').start, k, count(*) FROM edges GROUP BY window(ntz, '90 minutes'), k
SELECT window, count(*) FROM edges GROUP BY window(dt, '10 days', '10 days', '-1 day')
SELECT window, count(*) FROM edges GROUP BY window(ts, '2 days', '1 day')
[other-error: Spark has only a numbered placeholder for a class] SELECT window, count(*) FROM edges GROUP BY window(ts, '1 month')
SELECT id, window(ts, '1 hour') FROM edges
[refused: Spark has only a numbered placeholder for a class] SELECT window(ts, '1 day') AS w, window(ntz, '1 day') AS v FROM edges GROUP BY 1, 2
