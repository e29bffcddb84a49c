-- Writing.
SELECT id, date_format(ts, 'yyyy-MM-dd'), date_format(ts, 'yyyy-MM-dd HH:mm:ss.SSSSSS'), date_format(dt, 'yyyyMMdd'), date_format(ntz, 'd/M/yy H:m:s'), date_format(ts, NULL), date_format(ts, '') FROM edges
SELECT id, date_format(ts, 'G GGGG y yy yyy yyyyy yyyyyy'), date_format(ts, 'M MM MMM MMMM L LL LLL LLLL'), date_format(ts, 'D DD DDD d dd F'), date_format(ts, 'Q QQ QQQ QQQQ q qq qqq qqqq'), date_format(ts, 'E EE EEE EEEE') FROM edges
SELECT id, date_format(ts, 'h hh K KK k kk H HH a'), date_format(ts, 'S SS SSS SSSS SSSSS SSSSSSS SSSSSSSSS'), date_format(ts, "'o''clock' '' 100% [HH[:mm]] 'é'"), date_format(ts, 'yyyy年MM月dd日') FROM edges
SELECT id, date_format(ts, 'X XX XXX XXXX XXXXX x xx xxx Z ZZZZ ZZZZZ O OOOO VV z zzzz') FROM edges
[tz=Asia/Kolkata] SELECT id, date_format(ts, 'HH:mm X XX XXX XXXX XXXXX x xx xxx Z ZZZZ ZZZZZ O OOOO VV') FROM edges
[tz=America/New_York] SELECT id, date_format(ts, 'yyyy-MM-dd HH:mm X XXX x Z O OOOO VV'), date_format(dt, 'HH XXX'), date_format(ntz, 'HH:mm XXX'), from_unixtime(i) FROM edges
[tz=America/New_York refused: zone names are not supported] SELECT id, date_format(ts, 'HH:mm z') FROM edges
SELECT date_format(DATE '0001-01-01' - 400, 'yyyy y yy G'), date_format(DATE '0001-01-01' - 400, 'yyyy y yy'), date_format(DATE '9999-12-31' + 1, 'yyyy-MM-dd y yy'), date_format(DATE '0033-04-03', 'yyyy y yyy'), date_format(DATE '9999-12-31', 'yyyy-MM-dd')
[legacy] SELECT id, date_format(day, 'yyyy-MM-dd HH') FROM edges
[refused: the pattern must be a constant] SELECT id, date_format(ts, if(bo, 'yyyy', 'MM-dd')) FROM edges
SELECT date_format(ts, 'YYYY-MM-dd') FROM edges
SELECT date_format(ts, 'yyyy-ww') FROM edges
SELECT date_format(ts, 'u') FROM edges
SELECT date_format(ts, 'aa') FROM edges
SELECT date_format(ts, 'MMMMM') FROM edges
SELECT date_format(ts, 'ddd') FROM edges
SELECT date_format(ts, 'yyyy-MM-ddTHH') FROM edges
SELECT date_format(ts, "yyyy 'x") FROM edges
SELECT date_format(ts, 'n') FROM edges
SELECT date_format(ts, 'B') FROM edges
SELECT id, from_unixtime(i), from_unixtime(i, 'yyyy/MM'), from_unixtime(de), from_unixtime(NULL), from_unixtime('86400'), from_unixtime(i / 1000) FROM edges
SELECT from_unixtime(1700000000000), from_unixtime(-62135596801)

-- Reading.
SELECT id, to_date(ts), to_date(dt), to_date(ntz), to_timestamp(dt), to_timestamp(ntz), to_timestamp(i), to_timestamp(de), to_timestamp_ntz(ts), to_timestamp_ltz(ntz), to_timestamp_ntz(dt), to_date(NULL), to_timestamp(NULL) FROM edges
SELECT id, to_date(ts, 'yyyy'), to_timestamp(dt, 'yyyy'), to_timestamp(ts, 'yyyy'), to_timestamp(ntz, 'yyyy'), to_timestamp_ntz(ntz, 'yyyy'), to_date(day, NULL) FROM edges
[both] SELECT id, to_date(day), to_timestamp(day), to_timestamp_ltz(day), to_timestamp_ntz(day) FROM edges
[both] SELECT id, try_to_date(day), try_to_timestamp(day), try_to_date(day, 'yyyy-MM-dd'), try_to_timestamp(day, 'dd/MM/yyyy') FROM edges WHERE id IN (1, 6, 9, 10, 11, 12)
[both] SELECT id, to_date(day, 'yyyy-MM-dd'), unix_timestamp(day, 'yyyy-MM-dd') FROM edges WHERE id IN (1, 6, 9, 10, 11, 12)
SELECT id, try_to_date(day, 'yyyy-MM-dd'), try_to_timestamp(day, 'yyyy-M-d'), try_to_timestamp(day, 'yyyy-MM-dd[ HH:mm:ss]') FROM edges
[legacy] SELECT id, to_date(day, 'yyyy-MM-dd'), unix_timestamp(day) FROM edges
[both] SELECT to_date(20240131, 'yyyyMMdd'), to_date(20240131L, 'yyyyMMdd')
[both other-error: Spark fails with an internal error] SELECT to_timestamp(20240131, 'yyyyMMdd')
[both] SELECT unix_timestamp(20240131, 'yyyyMMdd')
[both] SELECT to_date(2024)
SELECT id, unix_timestamp(ts), unix_timestamp(dt), unix_timestamp(ntz), to_unix_timestamp(ts), to_unix_timestamp('2024-01-31 10:00:00'), to_unix_timestamp('31.01.24', 'dd.MM.yy'), unix_timestamp(NULL) FROM edges
SELECT v, try_to_timestamp(v, 'yyyyMMdd'), try_to_timestamp(v, 'yyyyMMddHHmmss'), try_to_timestamp(v, 'yyMMdd'), try_to_timestamp(v, 'yyyyMM'), try_to_timestamp(v, 'yyyyDDD'), try_to_timestamp(v, 'ddMMyyyy') FROM VALUES ('20240229'), ('20230229'), ('20240229235959'), ('20240229240000'), ('991231'), ('202401'), ('2024366'), ('2023366'), ('01022024'), ('2024 101'), ('') t(v)
SELECT v, try_to_timestamp(v, 'd MMM yyyy'), try_to_timestamp(v, 'dd-MMM-yy'), try_to_timestamp(v, 'MMMM d, yyyy'), try_to_timestamp(v, 'MMM yyyy') FROM VALUES ('5 Jan 2024'), ('05 JAN 2024'), ('5 January 2024'), ('05-feb-69'), ('May 7, 2024'), ('SEPTEMBER 30, 2024'), ('Sep 30, 2024'), ('Sept 2024'), ('Dec 2024'), ('5  Jan 2024') t(v)
SELECT v, try_to_timestamp(v, 'M/d/yyyy h:mm a'), try_to_timestamp(v, 'MM/dd/yyyy hh:mm:ss a'), try_to_timestamp(v, 'M/d/yyyy h:mm'), try_to_timestamp(v, 'M/d/yyyy H:mm') FROM VALUES ('1/2/2024 12:05 AM'), ('1/2/2024 12:05 pm'), ('1/2/2024 0:05 AM'), ('1/2/2024 13:05 PM'), ('01/02/2024 01:02:03 PM'), ('1/2/2024 12:05'), ('1/2/2024 24:00'), ('1/2/2024 23:60') t(v)
SELECT v, try_to_timestamp(v, 'yyyy-MM-dd HH:mm:ss.SSS'), try_to_timestamp(v, 'yyyy-MM-dd HH:mm:ss.SSSSSSSSS'), try_to_timestamp(v, 'yyyy-MM-dd HH:mm:ss[.S]'), try_to_timestamp(v, 'yyyy-MM-dd HH:mm:ss') FROM VALUES ('2024-01-02 03:04:05.6'), ('2024-01-02 03:04:05.678'), ('2024-01-02 03:04:05.6789'), ('2024-01-02 03:04:05.123456789'), ('2024-01-02 03:04:05.'), ('2024-01-02 03:04:05'), ('2024-01-02 03:04:60'), ('2024-01-02  03:04:05') t(v)
SELECT v, try_to_timestamp(v, "yyyy-MM-dd'T'HH:mm:ssXXX"), try_to_timestamp(v, "yyyy-MM-dd'T'HH:mm:ssX"), try_to_timestamp(v, "yyyy-MM-dd'T'HH:mm:ssZ"), try_to_timestamp(v, "yyyy-MM-dd'T'HH:mm:ss'Z'"), try_to_timestamp(v, "yyyy-MM-dd'T'HH:mm:ssxxx") FROM VALUES ('2024-01-02T03:04:05Z'), ('2024-01-02t03:04:05z'), ('2024-01-02T03:04:05+05:30'), ('2024-01-02T03:04:05-0800'), ('2024-01-02T03:04:05+01'), ('2024-01-02T03:04:05+00:00'), ('2024-01-02T03:04:05+19:00'), ('2024-01-02T03:04:05') t(v)
SELECT v, to_timestamp(v, 'yyyy-MM-dd HH:mm VV'), to_timestamp(v, 'yyyy-MM-dd HH:mm z') FROM VALUES ('2024-07-02 03:04 Europe/Berlin'), ('2024-07-02 03:04 UTC'), ('2024-07-02 03:04 +02:00'), ('2024-07-02 03:04 GMT') t(v)
SELECT to_timestamp('2024-07-02 03:04 PST', 'yyyy-MM-dd HH:mm z')
SELECT to_timestamp('10/Oct/2023:13:55:36 -0700', 'dd/MMM/yyyy:HH:mm:ss Z'), to_timestamp('13:55', 'HH:mm'), to_timestamp('2024', 'yyyy'), to_date('12-25', 'MM-dd'), to_timestamp_ntz('2024-01-02 03', 'yyyy-MM-dd HH'), to_timestamp_ltz('2024-01-02 03', 'yyyy-MM-dd HH')
SELECT to_timestamp_ntz('2024-01-02 03:04 +02:00', 'yyyy-MM-dd HH:mm XXX')
SELECT CAST(to_date('0000-01-01', 'yyyy-MM-dd') AS STRING), CAST(to_date('1582-10-10', 'yyyy-MM-dd') AS STRING), CAST(to_date('+12024-01-01', 'yyyy-MM-dd') AS STRING), CAST(to_date('24-1-1', 'y-M-d') AS STRING)
SELECT v, to_date(v, p) FROM VALUES ('2024-01-02', 'yyyy-MM-dd'), ('02/01/2024', 'dd/MM/yyyy'), (NULL, 'yyyy'), ('2024', NULL) t(v, p)
SELECT to_date('Mon 2024-01-01', 'EEE yyyy-MM-dd')
SELECT try_to_date('2024-01-01', 'YYYY-MM-dd')
SELECT to_date('2024-02-30', 'yyyy-MM-dd')
SELECT to_date('2024-01-01 10:00', 'yyyy-MM-dd')
SELECT to_timestamp('20240102030405678', 'yyyyMMddHHmmssSSS')
[refused: the pattern mixes the 12-hour and the 24-hour clock] SELECT try_to_timestamp('08/5 2021:9', 'hh/S yyyy:H')
SELECT unix_timestamp(ts, ti) FROM edges
[legacy] SELECT unix_timestamp(bin) FROM edges
[refused: Spark clamps the time to the range of a timestamp] SELECT from_unixtime(9223372036854775807)
