# `./run test long fuzz` builds readers.cpp with Clang's libFuzzer, on the inputs of seeds/write.py.
