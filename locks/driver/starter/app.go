package starter

import "path"

// AppScenario is the application starter's scenario.
const AppScenario = "app.yaml"

// AppCommands are what to run in its folder, in order.
var AppCommands = []string{
	"lockpick hunt " + AppScenario,
	"lockpick hunt " + AppScenario + " --set mended=yes --budget 10s",
}

// WriteApp creates the application starter in dir, as Write does a driver's.
func WriteApp(dir string) ([]string, error) {
	var files []File
	for _, name := range []string{"app/" + AppScenario, "app/setup.redis", "app/shop.py", "python/resp.py"} {
		text, err := templates.ReadFile(path.Join("_templates", name))
		if err != nil {
			return nil, err
		}
		files = append(files, File{path.Base(name), string(text)})
	}
	return write(files, dir)
}
