package locks

import (
	"fmt"
	"strconv"
	"time"
)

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
