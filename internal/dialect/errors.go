package dialect

import (
	"bytes"
	"net/http"

	"loopproxy/internal/rawjson"
)

// ErrorCode marks the errors that stand for a cut.
const ErrorCode = "loop_detected"

// ErrorType returns the type of an error with that status, which all dialects name alike.
func ErrorType(status int) string {
	if status >= http.StatusInternalServerError {
		return "api_error"
	}
	return "invalid_request_error"
}

// OpenAIError words an error for Chat and Responses.
func OpenAIError(status int, code, message string) []byte {
	return rawjson.Object("error", rawjson.Object("message", message, "type", ErrorType(status), "param", nil, "code", code))
}

// FailureOrUnknown returns the kind of an event that has no place in its grammar.
func FailureOrUnknown(data rawjson.Value) Kind {
	if data.Get("error").IsSet() || data.Get("type").Is("error") {
		return Failure
	}
	return Unknown
}

// FailureResponse returns what a Failure event is to a call that does not stream. SDKs
// take any body under 200 for a result, unless it is a response that says it failed.
func FailureResponse(event *Event) (status int, body []byte) {
	data := event.Data()
	if response := data.Get("response"); response.IsObject() {
		return http.StatusOK, bytes.Clone(response)
	}
	cause := data.Get("error")
	switch code := cause.Get("code").Int(); {
	case code >= 400 && code < 600 && code != http.StatusUnauthorized:
		status = code
	case cause.Get("type").Is("invalid_request_error"):
		status = http.StatusBadRequest
	case cause.Get("type").Is("rate_limit_error"):
		status = http.StatusTooManyRequests
	default:
		status = http.StatusBadGateway
	}
	return status, bytes.Clone(data)
}
