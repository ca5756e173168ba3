package locks

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// CheckEndpoints refuses a Config that names no server of the product, or an empty one.
func (c Config) CheckEndpoints(product string) error {
	if len(c.Endpoints) == 0 || slices.Contains(c.Endpoints, "") {
		return fmt.Errorf("an endpoint is missing: give the host:port of each %s server", product)
	}
	return nil
}

// Bool reads a parameter that is false unless set.
func (c Config) Bool(name string) (bool, error) {
	text, set := c.Params[name]
	if !set {
		return false, nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("parameter %s is %q: give true or false", name, text)
	}
	return value, nil
}

// Duration reads a parameter that is a positive duration.
func (c Config) Duration(name string, fallback time.Duration) (time.Duration, error) {
	text, set := c.Params[name]
	if !set {
		return fallback, nil
	}
	value, err := time.ParseDuration(text)
	if err != nil || value <= 0 {
		return 0, fmt.Errorf("parameter %s is %q: give a positive duration, such as 250ms", name, text)
	}
	return value, nil
}

// DefaultPermits is how many a semaphore has unless the parameter permits says otherwise.
const DefaultPermits = 2

// Permits reads how many may hold a semaphore at once.
func (c Config) Permits() (int, error) {
	text, set := c.Params["permits"]
	if !set {
		return DefaultPermits, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("parameter permits is %q: give a whole number from 1", text)
	}
	return n, nil
}
