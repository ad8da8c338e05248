#ifndef SQTT_VERSION_H
#define SQTT_VERSION_H

#define SQTT_VERSION "0.1.0"

#endif
