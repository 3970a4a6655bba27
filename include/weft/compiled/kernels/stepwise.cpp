// What an unoptimised file needs to interpret its formulas.
#include <weft/compiled/instances.hpp>

#include <weft/cpu/stepwise/folds.hpp>
#include <weft/cpu/stepwise/interpreter.inl.hpp>
