package script

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/pkg/format/java/javatime"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// settings are what SET has set, over the run's parameters. Spark keeps its own settings and a script's variables in
// one place, and so does a session.
type settings struct {
	set    map[string]string
	params map[string]string
	// initial has the job's own time zone and ANSI mode.
	initial map[string]string
}

// lookUp returns the value of a variable or a setting, and reports whether it has one.
func (s settings) lookUp(key string) (string, bool) {
	if value, isSet := s.set[key]; isSet {
		return s.plain(value), true
	}
	if value, given := s.params[key]; given {
		return value, true
	}
	if value, given := s.initial[key]; given {
		return value, true
	}
	setting, known := followed[key]
	return setting.initial, known
}

func (s settings) get(key string) string {
	value, _ := s.lookUp(key)
	return value
}

// region is the session's time zone by its name in the zone database.
func (s settings) region() string {
	region, _ := regionOf(s.get(timeZone)) // It was checked when it was set.
	return region
}

// captured are the settings that change what a query means, as a view keeps them and an engine gets them.
func (s settings) captured() map[string]string {
	captured := map[string]string{ansiMode: s.get(ansiMode), timeZone: s.get(timeZone)}
	for key, setting := range followed {
		value := s.get(key)
		if setting.ofQueries && !strings.EqualFold(value, setting.initial) {
			captured[key] = value
		}
	}
	return captured
}

func (s settings) ofQueries() spark.Settings {
	made, _ := s.ofView(s.captured()) // They were checked when they were set.
	// A value that is no number stands for the default.
	made.ShufflePartitions, _ = strconv.Atoi(s.get("spark.sql.shuffle.partitions"))
	return made
}

// ofView reads the settings that a stored view was made with. Spark takes one that has no ANSI mode for a view of
// the time when that was off by default.
func (s settings) ofView(captured map[string]string) (spark.Settings, error) {
	made := spark.Settings{Timezone: s.get(timeZone)}
	for _, key := range slices.Sorted(maps.Keys(captured)) {
		value := captured[key]
		isFollowed, err := made.Set(key, value)
		if err != nil {
			return made, err
		}
		// The others concern the session that made it, and not its query.
		if isFollowed || !matchesAny(ofViews, key) {
			continue
		}
		if problem := checkSetting(key, value); problem != nil {
			return made, problem
		}
	}
	return made, nil
}

// ofFiles are the settings that decide how files are read and written, as the options that stand for them.
func (s settings) ofFiles() map[string]string {
	options := map[string]string{}
	for key, setting := range followed {
		value := s.get(key)
		if setting.ofFiles && !strings.EqualFold(value, setting.initial) {
			options[key] = value
		}
	}
	return options
}

// plain fills the parameters into the value of a SET.
func (s settings) plain(value string) string {
	return parameterInSet.ReplaceAllStringFunc(value, func(found string) string {
		return s.params[parameterInSet.FindStringSubmatch(found)[1]]
	})
}

func (s settings) is(key, value string) bool { return strings.EqualFold(s.get(key), value) }

func (s settings) enabled(key string) bool { return s.is(key, "true") }

// checkSetting refuses a setting unless it is followed or known to change no answer. A name that belongs to no
// system is that of a variable.
func checkSetting(key, value string) *Problem {
	if setting, known := followed[key]; known {
		return setting.check(key, value)
	}
	if strings.HasPrefix(key, catalogSettings) {
		return checkCatalogSetting(key, value)
	}
	if only := fixedValues(key); only != nil {
		if isAmong(value, only) {
			return nil
		}
		return refuse("setting "+key, "%s can change an answer, and only %s is supported; remove the SET",
			key, strings.Join(only, " or "))
	}
	if key == warehouseDir || !matchesAny(reserved, key) || matchesAny(harmless, key) && !matchesAny(harmful, key) {
		return nil
	}
	remedy := "remove the SET if the script does not depend on it"
	if strings.Contains(key, "fs.") {
		remedy = "give the address and the credentials of a store to its connection"
	}
	if nearest := suggest.Nearest(key, slices.Sorted(maps.Keys(followed))); nearest != "" {
		remedy += ", or write " + nearest + " if that is meant"
	}
	return refuse("setting "+key, "the setting %.100s is not supported, and might change an answer; %s", key, remedy)
}

func fixedValues(key string) (values []string) {
	for _, value := range slices.Sorted(maps.Keys(fixed)) {
		if slices.Contains(fixed[value], key) {
			values = append(values, value)
		}
	}
	return values
}

func isAmong(value string, values []string) bool {
	return slices.ContainsFunc(values, func(other string) bool { return strings.EqualFold(other, value) })
}

// matchesAny reports whether a key is among the patterns, in which a final * stands for any text.
func matchesAny(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return key == pattern || open && strings.HasPrefix(key, prefix)
	})
}

// setting is one that a session follows.
type setting struct {
	initial string
	// values are all that it takes, in any case, unless it has a check of its own.
	values   []string
	validate func(value string) *Problem
	// ofQueries and ofFiles say that the translator of queries follows it, or the readers and writers of files do.
	ofQueries, ofFiles bool
}

func (s setting) check(key, value string) *Problem {
	if s.validate != nil {
		return s.validate(value)
	}
	if s.values == nil || isAmong(value, s.values) {
		return nil
	}
	class := "INVALID_CONF_VALUE.OUT_OF_RANGE_OF_OPTIONS"
	if slices.Equal(s.values, booleans) {
		class = "INVALID_CONF_VALUE.TYPE_MISMATCH"
	}
	return invalid(class, "%s cannot be %.60q; write %s, without quotes", key, value, strings.Join(s.values, " or "))
}

func checkWholeNumber(text string) *Problem {
	if _, err := strconv.ParseInt(text, 10, 64); err != nil {
		return invalid("INVALID_CONF_VALUE.TYPE_MISMATCH", "%.60q is not a whole number", text)
	}
	return nil
}

func checkZone(id string) *Problem {
	_, problem := regionOf(id)
	return problem
}

// regionOf returns the name in the zone database of one of Spark's time zones, which may be an offset.
func regionOf(id string) (string, *Problem) {
	zone, err := javatime.ParseZone(id)
	if err != nil {
		return "", invalid("INVALID_CONF_VALUE.TIME_ZONE", "%s", err)
	}
	offset := time.Duration(zone.OffsetMicros(0)) * time.Microsecond
	switch {
	case zone.Region() != "":
		return zone.Region(), nil
	case offset == 0:
		return "UTC", nil
	case offset%time.Hour == 0 && offset >= -12*time.Hour && offset <= 14*time.Hour:
		return fmt.Sprintf("Etc/GMT%+d", int(-offset/time.Hour)), nil // The signs of these names are reversed.
	default:
		return "", refuse("time zone offset", "the offset %s is not supported as the session's time zone; "+
			"name a region, such as Asia/Kolkata", id)
	}
}
