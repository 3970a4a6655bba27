break stop_here
run
up
print matrix
print reference
print all_static
print part_static
print bytes
print halves
print brain
print turned
print one
print nothing
print moved
set print elements 3
print large
kill
