const weekdays = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** A common schedule in words. Any other is given back as it is. */
export function describeCron(cron: string): string {
  const [minute = "", hour = "", day = "", month, weekday = "", ...rest] = cron.trim().split(/\s+/);
  const within = (field: string, least: number, most: number) =>
    /^\d{1,2}$/.test(field) && Number(field) >= least && Number(field) <= most;
  if (month !== "*" || rest.length > 0) return cron;
  if (hour === "*" && day === "*" && weekday === "*") {
    const every = Number(/^\*\/(\d+)$/.exec(minute)?.[1]);
    if (minute === "*" || every === 1) return "Every minute";
    if (60 % every === 0) return `Every ${every} minutes`;
    return within(minute, 0, 59) ? `Hourly at :${minute.padStart(2, "0")}` : cron;
  }
  if (!within(minute, 0, 59) || !within(hour, 0, 23)) return cron;
  const time = `at ${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (day !== "*") return within(day, 1, 31) && weekday === "*" ? `Monthly on day ${day} ${time}` : cron;
  if (weekday === "*") return `Daily ${time}`;
  if (weekday === "1-5") return `Weekdays ${time}`;
  return /^[0-6]$/.test(weekday) ? `${weekdays[Number(weekday)]}s ${time}` : cron;
}
