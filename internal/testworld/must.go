package testworld

import "testing"

// OK ends the test if err is not nil.
func OK(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must takes the two results of a call, as in Must(os.ReadFile(name))(t). It ends the test if the call has failed.
func Must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		OK(t, err)
		return value
	}
}
