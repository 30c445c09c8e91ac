// Package option lets a reader's errors and warnings refer to the option that would resolve them,
// without depending on the caller's syntax for it.
package option

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Name identifies an input option by the name of its Go field, such as "CensorAbove".
type Name string

// A Setting is an option with a suggested value. Value is empty if none is suggested.
type Setting struct {
	Name  Name
	Value string
}

// String formats the setting for a Go caller.
func (s Setting) String() string {
	if s.Value == "" {
		return "option " + string(s.Name)
	}
	return fmt.Sprintf("option %s = %s", string(s.Name), s.Value)
}

// With returns the setting of an option to a value.
func (n Name) With(value string) Setting { return Setting{n, value} }

// String formats the option for a Go caller.
func (n Name) String() string { return n.With("").String() }

// A Formatter formats a setting for one kind of caller, such as "--censor-above 5".
type Formatter func(Setting) string

// Sprintf is like fmt.Sprintf, but formats the options among args with f. A nil f uses Setting.String.
func (f Formatter) Sprintf(format string, args ...any) string {
	return Format(Errorf(format, args...), f)
}

// An Error is an error or a warning whose arguments include a Name, a Setting or another Error.
type Error struct {
	format string
	args   []any
}

// Errorf is like fmt.Errorf, but keeps its arguments, so that Format can format the options among them.
func Errorf(format string, args ...any) error { return &Error{format, args} }

func (e *Error) Error() string { return fmt.Errorf(e.format, e.args...).Error() }

// Unwrap returns the arguments that are errors.
func (e *Error) Unwrap() (wrapped []error) {
	for _, arg := range e.args {
		if err, ok := arg.(error); ok {
			wrapped = append(wrapped, err)
		}
	}
	return wrapped
}

// Format returns err's message, with formatter applied to every option in err and in the errors that it wraps. A
// nil formatter gives err.Error().
func Format(err error, formatter Formatter) string {
	if formatter == nil {
		return err.Error()
	}
	var wrapped []error
	switch typed := err.(type) { //nolint:errorlint // each layer of the chain is formatted in turn
	case *Error:
		args := slices.Clone(typed.args)
		for i, arg := range args {
			switch arg := arg.(type) {
			case Name:
				args[i] = formatter(arg.With(""))
			case Setting:
				args[i] = formatter(arg)
			case error:
				args[i] = errors.New(Format(arg, formatter))
			}
		}
		return fmt.Errorf(typed.format, args...).Error()
	case interface{ Unwrap() error }:
		wrapped = []error{typed.Unwrap()}
	case interface{ Unwrap() []error }:
		wrapped = typed.Unwrap()
	}
	message := err.Error()
	for _, inner := range wrapped {
		if inner != nil {
			message = strings.Replace(message, inner.Error(), Format(inner, formatter), 1)
		}
	}
	return message
}
