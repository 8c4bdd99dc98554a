package testworld

import (
	"fmt"
	"strings"
)

// Runaways are rules that would hang or kill a process that ran them, by name.
// Some read the 64 KB string input.review.object.data.big.
func Runaways() map[string]string {
	doubling := func(first, step string, last int) string {
		rules := "v0 := " + first + "\n"
		for i := range last {
			rules += fmt.Sprintf("v%d := %s\n", i+1, strings.ReplaceAll(step, "V", fmt.Sprint("v", i)))
		}
		return rules + fmt.Sprintf("deny if v%d == input.review.object", last)
	}
	const big = "input.review.object.data.big"
	return map[string]string{
		"loops":    "s := split(" + big + `, "")` + "\ndeny if concat(\"\", [s[_], s[_], s[_]]) == \"no\"",
		"range":    "deny if count(numbers.range(1, 1e9)) < 0",
		"cidr":     `deny if count(net.cidr_expand("10.0.0.0/2")) < 0`,
		"concat":   "deny if concat(" + big + ", split(" + big + `, "")) == ""`,
		"replace":  "deny if replace(" + big + `, "x", ` + big + `) == ""`,
		"arrays":   doubling("[1]", "array.concat(V, V)", 40),
		"products": doubling("3", "V * V", 40),
		"functions": "f(s) := concat(\"\", [s, s])\ndeny if " + strings.Repeat("f(", 30) + big +
			strings.Repeat(")", 30) + ` == ""`,
		"chained": `deny if sprintf("%[1]s%[1]s%[1]s%[1]s", [sprintf(replace(` + big +
			`, "x", "%9999[1]d"), [1])]) == ""`,
		"template":     `deny if strings.render_template("{{range 9999999999}}{{end}}", {}) == "x"`,
		"shift":        "deny if bits.lsh(1, 4e7) == 0",
		"huge-shift":   "deny if bits.lsh(1, 8e10) == 0",
		"indexed-verb": "deny if sprintf(replace(" + big + `, "x", "%[1]s"), [` + big + `]) == ""`,
		"compiling":    doubling("[1]", "[V, V]", 28) + "\ndeny if v28 == v28",
		"brackets":     "deny if " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + " != 0",
	}
}
