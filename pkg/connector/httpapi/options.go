package httpapi

import (
	"encoding/json"
	"errors"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/secret"
)

const maxURLBytes = 64 << 10

var (
	hostPart = regexp.MustCompile(`^[\pL\pN._:\[\]-]*$`)
	// unfitForPath matches what a path cannot hold bare.
	unfitForPath = regexp.MustCompile(`[^A-Za-z0-9._~!$&'()*+,;=:@%/\[\]-]`)
	rateForm     = regexp.MustCompile(`^([0-9]{1,9}(?:\.[0-9]{1,9})?) *(?:/ *([a-z]+))?$`)
	// JSONString matches a string in JSON text, with its quotes.
	JSONString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

	rateUnits = map[string]time.Duration{
		"": time.Second, "s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute, "h": time.Hour, "hour": time.Hour,
	}
)

// InURL is the secret.Placer for URLs. A value that opens the URL is its base; any other stays within
// the host, path segment or query value where it stands.
func InURL(before, value string) (string, error) {
	switch {
	case len(before)+len(value) > maxURLBytes:
		return "", errors.New("a URL holds at most 64 KiB; send long values in `body`")
	case before == "":
		return value, nil
	case inQuery(before):
		return url.QueryEscape(value), nil
	case inPath(before):
		if value == "." || value == ".." {
			return "", errors.New("this value would lead out of the URL's path")
		}
		return url.PathEscape(value), nil
	case !hostPart.MatchString(value):
		return "", errors.New("this value stands in the URL's host and is no part of a host name; " +
			"put a / before it, or credentials in `auth`")
	default:
		return value, nil
	}
}

func inQuery(before string) bool { return strings.Contains(before, "?") }

func inPath(before string) bool {
	_, afterScheme, hasScheme := strings.Cut(before, "://")
	return strings.Contains(afterScheme, "/") || !hasScheme && strings.Contains(before, "/")
}

// InJSONString is the secret.Placer for the inside of a JSON string.
func InJSONString(_, value string) (string, error) {
	quoted := Quote(value)
	return quoted[1 : len(quoted)-1], nil
}

// Quote spells text as a JSON string.
func Quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // neither a string nor the builder can fail
	return strings.TrimSuffix(quoted.String(), "\n")
}

func contentType(read contracts.HTTPRead) string {
	for name, value := range read.Headers {
		if strings.EqualFold(name, "Content-Type") {
			return strings.ToLower(value)
		}
	}
	return ""
}

func sendsForm(read contracts.HTTPRead) bool {
	return strings.Contains(contentType(read), "x-www-form-urlencoded")
}

// HasJSONBody reports whether the body is written as JSON. It is sent as a form if the headers say so.
func HasJSONBody(read contracts.HTTPRead) bool {
	body, kind := strings.TrimSpace(string(read.Body)), contentType(read)
	return (strings.HasPrefix(body, "{") || strings.HasPrefix(body, "[")) &&
		(kind == "" || strings.Contains(kind, "json") || sendsForm(read))
}

// InBody is the secret.Placer for the read's body.
func InBody(read contracts.HTTPRead) secret.Placer {
	switch {
	case HasJSONBody(read):
		return InJSONString
	case sendsForm(read):
		return func(_, value string) (string, error) { return url.QueryEscape(value), nil }
	case strings.Contains(contentType(read), "xml"):
		return func(_, value string) (string, error) { return html.EscapeString(value), nil }
	default:
		return secret.Verbatim
	}
}

// ParseURL takes an http or https URL. Its error does not repeat the text, which may hold a credential.
func ParseURL(text string) (*url.URL, error) {
	location, err := url.Parse(text)
	if err != nil || location.Hostname() == "" || location.Scheme != "http" && location.Scheme != "https" {
		return nil, errors.New("expected a URL such as https://host/path; write % as %25, and put parameters under `query`")
	}
	if location.Fragment != "" {
		return nil, errors.New("what follows # in a URL is never sent; write # as %23, or put parameters under `query`")
	}
	// Given one such character, the standard library spells the path anew, and turns an escaped / into a real one.
	location.RawPath = unfitForPath.ReplaceAllStringFunc(location.RawPath, url.PathEscape)
	return location, nil
}

// ParseRate gives the time between two requests, which is 0 without a rate.
func ParseRate(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	if parts := rateForm.FindStringSubmatch(text); parts != nil {
		count, _ := strconv.ParseFloat(parts[1], 64)
		if gap := float64(rateUnits[parts[2]]) / count; gap > 0 && gap <= float64(time.Hour) {
			return time.Duration(gap), nil
		}
	}
	return 0, errors.New("`rate` takes a number of requests such as 5/s, 100/min or 1000/h, and at least 1/h")
}

// ParseTimeout gives the time that one request may take.
func ParseTimeout(text string) (time.Duration, error) {
	if text == "" {
		return 2 * time.Minute, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 || timeout > time.Hour {
		return 0, errors.New("`timeout` takes a time such as 30s or 5m, and at most 1h")
	}
	return timeout, nil
}
