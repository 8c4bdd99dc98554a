package capsule

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// A regular expression is first expanded to a list of shapes: plain text, with these marks for what is not plain.
// They come from Unicode's private area, so that no name has one.
const (
	begin     = "\ue000" // ^
	end       = "\ue001" // $
	anyChar   = "\ue002" // .
	anyRun    = "\ue003" // .*
	labelRun  = "\ue004" // [^.]*
	nonEmpty  = "\ue005" // before a run: + instead of *
	nameRun   = "\ue006" // [a-z0-9.-]*
	maxShapes = 50
)

// shapesOf returns the alternatives of a regular expression. It returns false if globs cannot express one.
func shapesOf(expression string) ([]string, bool) {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, false
	}
	shapes := expand(parsed)
	for i, shape := range shapes {
		// Capsule searches, so an end without an anchor can be followed by anything.
		shape, anchored := strings.CutPrefix(shape, begin)
		if !anchored {
			shape = anyRun + shape
		}
		if shape, anchored = strings.CutSuffix(shape, end); !anchored {
			shape += anyRun
		}
		if strings.ContainsAny(shape, begin+end+"*$") {
			return nil, false
		}
		for strings.Contains(shape, anyRun+anyRun) {
			shape = strings.ReplaceAll(shape, anyRun+anyRun, anyRun)
		}
		shapes[i] = shape
	}
	return shapes, shapes != nil
}

// expand returns nil for an expression that has no shapes, or too many.
func expand(re *syntax.Regexp) (shapes []string) {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return []string{""}
	case syntax.OpBeginText, syntax.OpBeginLine:
		return []string{begin}
	case syntax.OpEndText, syntax.OpEndLine:
		return []string{end}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return []string{anyChar}
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return []string{string(re.Rune)}
		}
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			for r := re.Rune[i]; r <= re.Rune[i+1] && len(shapes) <= maxShapes; r++ {
				shapes = append(shapes, string(r))
			}
		}
	case syntax.OpCapture:
		return expand(re.Sub[0])
	case syntax.OpQuest:
		if inner := expand(re.Sub[0]); inner != nil {
			shapes = append([]string{""}, inner...)
		}
	case syntax.OpStar, syntax.OpPlus:
		return expandRun(re)
	case syntax.OpAlternate, syntax.OpConcat:
		return expandParts(re)
	default:
	}
	if len(shapes) > maxShapes {
		return nil
	}
	return shapes
}

func expandParts(re *syntax.Regexp) []string {
	shapes := expand(re.Sub[0])
	for _, part := range re.Sub[1:] {
		next := expand(part)
		if shapes == nil || next == nil {
			return nil
		}
		if re.Op == syntax.OpConcat {
			var joined []string
			for _, head := range shapes {
				for _, tail := range next {
					joined = append(joined, head+tail)
				}
			}
			shapes = joined
		} else {
			shapes = append(shapes, next...)
		}
		if len(shapes) > maxShapes {
			return nil
		}
	}
	return shapes
}

func expandRun(re *syntax.Regexp) []string {
	var mark string
	if re.Op == syntax.OpPlus {
		mark = nonEmpty
	}
	switch of := re.Sub[0]; {
	case of.Op == syntax.OpAnyChar || of.Op == syntax.OpAnyCharNotNL:
		return []string{mark + anyRun}
	case of.Op == syntax.OpCharClass && hasAll(of.Rune, "abcdefghijklmnopqrstuvwxyz0123456789-"):
		// It has every character of a DNS label.
		if hasAll(of.Rune, ".") {
			return []string{mark + nameRun}
		}
		return []string{mark + labelRun}
	}
	return nil
}

func hasAll(ranges []rune, characters string) bool {
	return !strings.ContainsFunc(characters, func(r rune) bool {
		for pair := range slices.Chunk(ranges, 2) {
			if pair[0] <= r && r <= pair[1] {
				return false
			}
		}
		return true
	})
}

// narrowGlob returns a glob that matches no name that the shape does not, or false if there is none. exact says that
// it matches all of them. In a host, "*" stays within one label.
func narrowGlob(shape string, isHost bool) (glob string, exact, ok bool) {
	if !isHost && strings.Contains(shape, labelRun) {
		return "", false, false
	}
	// A dot without a backslash is nearly always meant as a dot.
	exact = !strings.Contains(shape, anyChar) && (!isHost || !strings.ContainsAny(shape, anyRun+nameRun))
	glob = strings.NewReplacer(anyChar, ".", anyRun, "*", labelRun, "*", nameRun, "*").Replace(shape)
	// "*" can be empty. It can stand for "+" only where no valid name leaves it empty.
	for strings.Contains(glob, nonEmpty) {
		before, after, _ := strings.Cut(glob, nonEmpty+"*")
		before, after = "."+before, after+"."
		last, first := before[len(before)-1], after[0]
		if (last != '.' || first != '.' && first != '-') && (last != '-' || first != '.') {
			return "", false, false
		}
		glob = strings.Replace(glob, nonEmpty, "", 1)
	}
	return oneStar(glob), exact, true
}

// wideGlob returns a glob that matches every key that the shape does. exact says that it matches no other.
func wideGlob(shape string) (glob string, exact bool) {
	glob = strings.NewReplacer(anyChar, "*", anyRun, "*", labelRun, "*", nameRun, "*", nonEmpty, "").Replace(shape)
	return oneStar(glob), !strings.ContainsAny(shape, anyChar+labelRun+nameRun+nonEmpty)
}

func oneStar(glob string) string {
	for strings.Contains(glob, "**") {
		glob = strings.ReplaceAll(glob, "**", "*")
	}
	return glob
}
