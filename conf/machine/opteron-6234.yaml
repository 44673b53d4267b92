description: AMD Opteron 6234, a server of data=cloudsuite
