package main

import (
	"errors"
	"os"
	"strings"
)

// arm is one way to reach the model. Once resolved, it has no binary only if it has no proxy.
type arm struct {
	name, binary string
	// config is the text of the config file.
	config string
}

func defaultArms() []arm {
	return []arm{{name: "cut alone", config: "recovery:\n  max_retries: 0\n"}, {name: "default ladder"}}
}

func parseArm(spec string) (arm, error) {
	name, rest, _ := strings.Cut(spec, ",")
	binary, file, _ := strings.Cut(rest, ",")
	if name == "" {
		return arm{}, errors.New("an arm needs a name")
	}
	if file == "" {
		return arm{name: name, binary: binary}, nil
	}
	config, err := os.ReadFile(file)
	return arm{name: name, binary: binary, config: string(config)}, err
}
