SELECT id, window(ts, '1 hour', '25 minutes') FROM events
SELECT id, window(ntz, '1 day', '12 hours', '-3 hours').start AS a, window(ntz, '1 day', '12 hours', '-3 hours').end AS b FROM edges
[tz=America/New_York] SELECT kind, window, count(*) AS n, max(id) AS m FROM events GROUP BY kind, window(ts, '1 day', '9 hours', '1 hour')
SELECT window(ts, '1 hour').start AS a, count(*) AS n FROM events GROUP BY window(ts, '1 hour').start
SELECT window(ts, '2 hours', '1 hour').start AS a, count(*) AS n FROM events GROUP BY 1
SELECT window(ts, '2 hours', '1 hour') AS w, count(*) AS n FROM events GROUP BY w
SELECT window(ts, '2 hours', '1 hour').end, sum(id) FROM events GROUP BY ALL
SELECT window.start AS a, count(*) AS n FROM orders GROUP BY window(placed, '2 weeks', '1 week') HAVING n > 1
SELECT id, window(ts, '2 hours', '1 hour').start AS a, count(*) OVER () AS n FROM events
[refused: Spark has only a numbered placeholder for a class] SELECT id, window(ts, '2 hours') AS a, window(ts, '1 hour') AS b FROM events
SELECT id, window(ts, '1 hour', '2 hours') AS a FROM events
SELECT id, window(ts, '2 hours', '1 hour', '1 hour') AS a FROM events
SELECT id, window(ts, '2 hours', '0 hours') AS a FROM events
SELECT id, id * 2 AS d, d + 1 AS e, window(ts, '2 hours', '1 hour') AS a FROM events
