package configfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func compileSchema(t *testing.T, part string) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("../../packaging/onionctl.schema.json#" + part)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// asEditorSees decodes YAML into JSON's types, in which every key is text.
func asEditorSees(t *testing.T, text string) any {
	t.Helper()
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return withTextKeys(value)
}

func withTextKeys(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = withTextKeys(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = withTextKeys(value[key])
		}
	case map[any]any:
		converted := map[string]any{}
		for key, member := range value {
			converted[fmt.Sprint(key)] = withTextKeys(member)
		}
		return converted
	}
	return value
}

func TestSchemaHasTheParsersKeys(t *testing.T) {
	for part, keys := range map[string][]string{
		"":                     topKeys,
		"/properties/tor":      keysOf("tor"),
		"/properties/search":   keysOf("search"),
		"/definitions/service": serviceKeys,
		"/definitions/client":  clientKeys,

		"/definitions/service/properties/options": knownServiceOptions,
	} {
		equal(t, part, slices.Sorted(maps.Keys(compileSchema(t, part).Properties)), slices.Sorted(slices.Values(keys)))
	}
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	schema := compileSchema(t, "")
	for _, text := range append(manualExamples(t), everyKey, withService("prefix: [2e5, null, true]"), withPorts("[80: 8080, 22 2222]")) {
		described, _ := json.Marshal(Describe(mustParse(t, text)))
		for _, form := range []string{text, string(described)} {
			if err := schema.Validate(asEditorSees(t, form)); err != nil {
				t.Errorf("%s\n%v", form, err)
			}
		}
	}
	for _, c := range malformed {
		if schema.Validate(asEditorSees(t, c.text)) == nil {
			t.Errorf("the schema accepts %q", c.text)
		}
	}
}
