description: no recording; source=hardware takes its teacher from the settings under hardware
